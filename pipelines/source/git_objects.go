package source

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"example.org/stackbuild/cache"
)

// The modes of git's tree entries, besides that of a plain file.
const (
	gitExecutable = "100755"
	gitSymlink    = "120000"
	gitSubmodule  = "160000"
)

type gitObject struct{ mode, id, path string }

// addCommit stores the files of a commit exactly as they were committed. Each
// submodule is an empty folder among the entries.
func (dir gitDir) addCommit(ctx context.Context, store *cache.Store, commit string) ([]cache.Entry, []submodule, error) {
	listing, err := dir.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, nil, err
	}
	var files, links []gitObject
	for line := range strings.SplitSeq(listing, "\x00") {
		header, path, _ := strings.Cut(line, "\t")
		switch fields := strings.Fields(header); {
		case len(fields) != 3: // after the last entry
		case fields[0] == gitSubmodule:
			links = append(links, gitObject{mode: fields[0], id: fields[2], path: path})
		default:
			files = append(files, gitObject{mode: fields[0], id: fields[2], path: path})
		}
	}
	entries, err := dir.addObjects(ctx, store, files)
	if err != nil {
		return nil, nil, err
	}
	for _, link := range links {
		entries = append(entries, cache.Entry{Path: link.path, Kind: cache.EmptyDir})
	}
	submodules, err := dir.submodules(ctx, files, links)
	return entries, submodules, err
}

func (dir gitDir) addObjects(ctx context.Context, store *cache.Store, objects []gitObject) ([]cache.Entry, error) {
	var requests strings.Builder
	for _, object := range objects {
		requests.WriteString(object.id + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := dir.command(ctx, "cat-file", "--batch=%(objectsize)", "--buffer")
	cmd.Stdin = strings.NewReader(requests.String())
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	replies := bufio.NewReaderSize(out, 64<<10)
	entries := make([]cache.Entry, len(objects))
	for i, object := range objects {
		if entries[i], err = addObject(store, replies, object); err != nil {
			stop()
			_ = cmd.Wait() // It only reports that it was stopped.
			return nil, fmt.Errorf("%s: %w", object.path, err)
		}
	}
	return entries, cmd.Wait()
}

// addObject reads one reply: a line with the size, the content, and a line break.
func addObject(store *cache.Store, replies *bufio.Reader, object gitObject) (entry cache.Entry, err error) {
	var size int64
	if _, err := fmt.Fscanln(replies, &size); err != nil {
		return entry, fmt.Errorf("git did not deliver the object %s: %w", object.id, err)
	}
	content := io.LimitReader(replies, size)
	if object.mode == gitSymlink {
		entry, err = linkEntry(object.path, content)
	} else {
		entry.Path = object.path
		entry.Blob, err = store.Add(content, object.mode == gitExecutable)
	}
	if err == nil {
		_, err = replies.Discard(1) // This also fails if the content was cut short.
	}
	return entry, err
}
