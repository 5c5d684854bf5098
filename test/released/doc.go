// Package released tests that what each release stored still opens whole. testdata holds a folder
// for each release, which never changes. To add one, run this on the commit that is to be released:
//
//	go test ./test/released -add NAME
package released
