package stacks

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file. The parser recurses on every bracket.
const (
	maxFileSize = 4 << 20
	maxNesting  = 500
)

// paddedHeredoc is `= <<EOT` with blanks after it, which no one sees and HCL refuses.
var paddedHeredoc = regexp.MustCompile(`(= *<<-?\w+)[ \t]+\n`)

// ParseFile reads an HCL file as editors save it: with or without a byte-order
// mark, and with either line ending. Syntax errors come back as Problems.
func ParseFile(path string) (*hclsyntax.Body, *Problems, error) {
	problems := &Problems{files: map[string]*hcl.File{}}
	body, err := problems.parse(path)
	return body, problems, err
}

func (p *Problems) parse(path string) (*hclsyntax.Body, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MiB; split it and name the parts in include", path, maxFileSize>>20)
	case nesting(text) > maxNesting:
		return nil, fmt.Errorf("%s nests more than %d brackets; move inner parts into locals", path, maxNesting)
	}
	text = paddedHeredoc.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("$1\n"))
	parsed, diagnostics := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	p.files[path] = parsed
	p.extend(diagnostics)
	return parsed.Body.(*hclsyntax.Body), nil
}

func nesting(text []byte) (deepest int) {
	depth := 0
	for _, c := range text {
		switch c {
		case '(', '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return deepest
}

// include adds the blocks of the files that the main file's include names.
func (top *block) include() {
	for _, pattern := range top.list("include") {
		dir := filepath.Dir(pattern.Range.Filename)
		matches, err := doublestar.Glob(os.DirFS(dir), filepath.ToSlash(filepath.Clean(pattern.Text)), doublestar.WithFilesOnly())
		if err != nil || len(matches) == 0 {
			top.problems.Add(pattern.Range, "Nothing to include", "No file matches %q. Give a path or a glob below this file's folder.", pattern.Text)
		}
		slices.Sort(matches)
		for _, match := range matches {
			path := filepath.Join(dir, match)
			if top.problems.files[path] != nil || filepath.Ext(path[:len(path)-len(filepath.Ext(path))]) == ".lock" {
				continue
			}
			body, err := top.problems.parse(path)
			if err != nil {
				top.problems.Add(pattern.Range, "Unreadable file", "%s", sentence(err))
				continue
			}
			top.body.Blocks = append(top.body.Blocks, body.Blocks...)
			for name, attribute := range body.Attributes {
				top.problems.Add(attribute.NameRange, "Unknown attribute", "An included file holds only blocks. Move %q to where it belongs.", name)
			}
		}
	}
}

// onDisk resolves a path against the folder of the file that it is written in.
func onDisk(path Word) Word {
	if !filepath.IsAbs(path.Text) {
		path.Text = filepath.Join(filepath.Dir(path.Range.Filename), path.Text)
	}
	return path
}

// existing returns the words as paths on disk, and reports those that are not there.
func (b *block) existing(what string, wantDir bool, paths ...Word) []Word {
	found := make([]Word, len(paths))
	for i, written := range paths {
		found[i] = onDisk(written)
		if info, err := os.Stat(found[i].Text); err != nil || info.IsDir() != wantDir {
			entries, _ := os.ReadDir(filepath.Dir(found[i].Text)) // Only for the suggestion.
			var siblings []string
			for _, entry := range entries {
				if entry.IsDir() == wantDir {
					siblings = append(siblings, filepath.Join(filepath.Dir(written.Text), entry.Name()))
				}
			}
			b.problems.Add(written.Range, "No such "+what, "There is no %s %q; paths start at this file's folder. %s", what, written.Text, Suggest(written.Text, siblings))
		}
	}
	return found
}
