//go:build linux

package main

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// receiveLayer saves the layer with this key, which stackbuild sends, at path.
func receiveLayer(key, path string) error {
	connection, err := spec.Dial(spec.Message{Op: spec.OpLayer, Key: key})
	if err != nil {
		return err
	}
	defer connection.File.Close()
	file, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	// Parts follow until an empty one, so a cut connection is not taken for the end.
	for part := (spec.Message{Size: -1}); err == nil && part.Size != 0; {
		if part, err = spec.Receive(connection.Reader); err == nil {
			_, err = io.CopyN(file, connection.Reader, part.Size)
		}
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

// unpackLayer lays a received layer over the root, as an overlay would: a folder
// hides a lower link, and anything else hides whatever was there.
func unpackLayer(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	archive := tar.NewReader(bufio.NewReaderSize(file, 1<<20))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name := filepath.Join("/", header.Name)
		if name == "/etc/hosts" || name == "/etc/resolv.conf" {
			continue // The engine has mounted its own.
		}
		if old, err := os.Lstat(name); err == nil {
			if old.IsDir() && header.Typeflag == tar.TypeDir {
				continue
			}
			if err := os.RemoveAll(name); err != nil {
				return err
			}
		}
		switch header.Typeflag {
		case tar.TypeDir:
			err = os.Mkdir(name, 0o755)
		case tar.TypeSymlink:
			err = os.Symlink(header.Linkname, name)
		default:
			err = writeFile(name, archive, fs.FileMode(header.Mode))
		}
		if err != nil {
			return err
		}
	}
}

func writeFile(name string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), os.Chtimes(name, spec.FileTime, spec.FileTime))
}
