//go:build !linux

package e2e

import (
	"errors"
	"testing"
)

func smallDisk(*testing.T) (string, error) { return "", errors.ErrUnsupported }
