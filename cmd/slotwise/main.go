// Command slotwise learns instruction scheduling for DSPs, and runs the experiments that takes.
package main

import "slotwise/cli"

func main() { cli.Main() }
