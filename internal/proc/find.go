package proc

import (
	"fmt"
	"os/exec"
)

// Find returns the path of the user's own program, or else of the usual one. hint says how to get that.
func Find(own, usual, hint string) (string, error) {
	if own != "" {
		path, err := exec.LookPath(own)
		if err != nil {
			return "", fmt.Errorf("%s is not a program that can be run", own)
		}
		return path, nil
	}
	path, err := exec.LookPath(usual)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH; %s", usual, hint)
	}
	return path, nil
}
