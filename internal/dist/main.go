// Dist builds an archive of outboxgen for each platform, with no cgo, and lists their checksums.
// Run it in the repository's root.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	dir := flag.String("o", "dist", "the `directory` to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "OS/ARCH `pairs`")
	flag.Parse()
	if err := run(*dir, strings.Split(*platforms, ",")); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, platforms []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		name, pack := "outboxgen_"+goos+"_"+goarch+".tar.gz", packTar
		if goos == "windows" {
			name, pack = "outboxgen_"+goos+"_"+goarch+".zip", packZip
		}
		archive, err := build(goos, goarch, pack)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o666)
}

func build(goos, goarch string, pack func(*bytes.Buffer, fs.FS) error) ([]byte, error) {
	stage, err := os.MkdirTemp("", "outboxgen-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	cmd := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", stage, "./cmd/outboxgen")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(stage, name), text, 0o666); err != nil {
			return nil, err
		}
	}
	var archive bytes.Buffer
	err = pack(&archive, os.DirFS(stage))
	return archive.Bytes(), err
}

func packTar(to *bytes.Buffer, files fs.FS) error {
	compressed := gzip.NewWriter(to)
	w := tar.NewWriter(compressed)
	return errors.Join(w.AddFS(files), w.Close(), compressed.Close())
}

func packZip(to *bytes.Buffer, files fs.FS) error {
	w := zip.NewWriter(to)
	return errors.Join(w.AddFS(files), w.Close())
}
