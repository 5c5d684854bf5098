// Package e2e tests the slotwise program from outside, as real processes on real servers.
//
// The fault test injects each kind of fault once. For a long one:
//
//	go test ./test/e2e -run Faults -v -timeout 2h -faults 510 -seed 7
package e2e
