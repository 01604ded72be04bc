package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

const ignoreFileName = ".gitignore"

// ignoreRules are the .gitignore files that apply in one folder. The user's global
// file and .git/info/exclude are never among them: they differ between machines.
type ignoreRules struct {
	prefix  string // leads from the outermost folder that counts to the source
	files   []ignoreFile
	matcher *gitignore.Matcher
}

type ignoreFile struct {
	scope   string
	content []byte
}

// inheritedRules reads the ignore files from top down to the parent of dir.
func inheritedRules(dir, top string) (ignoreRules, error) {
	var rules ignoreRules
	below, inside := relativeTo(top, dir)
	if !inside {
		return rules, nil
	}
	scope := ""
	for name := range strings.SplitSeq(below, "/") {
		var err error
		if rules, err = rules.with(filepath.Join(top, scope), scope); err != nil {
			return rules, err
		}
		scope += name + "/"
	}
	// Git never looks into an ignored folder, so the rules above it were not
	// written for its content: "vendor/**" would leave nothing to build.
	if rules.ignores(below, true) {
		return ignoreRules{}, nil
	}
	rules.prefix = scope
	return rules, nil
}

// with adds the ignore file of dir, if it has one. Like git, it follows no link.
func (r ignoreRules) with(dir, scope string) (ignoreRules, error) {
	path := filepath.Join(dir, ignoreFileName)
	if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return r, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return r, fmt.Errorf("%w; it decides what belongs to the source, so make it readable", err)
	}
	// The parent's matcher still serves the sibling folders, so it is not extended.
	r.files = append(slices.Clip(r.files), ignoreFile{scope: strings.TrimSuffix(scope, "/"), content: content})
	r.matcher = gitignore.New("")
	for _, file := range r.files {
		r.matcher.AddPatterns(file.content, file.scope)
	}
	return r, nil
}

// ignores takes a path relative to the source.
func (r ignoreRules) ignores(path string, isDir bool) bool {
	return r.matcher != nil && r.matcher.MatchPath(r.prefix+path, isDir)
}
