//go:build !linux

package diskcache

import "errors"

var errSystem = errors.New("code is kept on disk only on Linux")

func privateFolder(string) (string, error) { return "", errSystem }

func makeFolder(string) error { return errSystem }

func checkFileSize(int) error { return errSystem }

func buildID() (string, error) { return "", errSystem }
