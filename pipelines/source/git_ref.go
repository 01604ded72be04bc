package source

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"example.org/stackbuild/stacks"
)

var (
	commitPattern      = regexp.MustCompile(`^(?i:[0-9a-f]{40}|[0-9a-f]{64})$`)
	shortCommitPattern = regexp.MustCompile(`^(?i:[0-9a-f]{7,39})$`)
)

// ResolveRef returns the commit that a tag, a branch or another ref names now.
// A full commit ID needs no network.
func ResolveRef(ctx context.Context, url, ref string) (commit string, err error) {
	if commitPattern.MatchString(ref) {
		return strings.ToLower(ref), nil
	}
	listing, err := noRepository.run(ctx, "ls-remote", "--", url)
	if err != nil {
		return "", unreachable(ctx, url, err)
	}
	commits := map[string]string{}
	var choices []string
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// An annotated tag is listed twice: its own ID, and then its commit's.
		name, peeled := strings.CutSuffix(name, "^{}")
		commits[name] = id
		if short := strings.TrimPrefix(strings.TrimPrefix(name, "refs/tags/"), "refs/heads/"); short != name && !peeled {
			choices = append(choices, short)
		}
	}
	// In git's own order, where a tag wins over a branch of the same name.
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/"} {
		if id, ok := commits[prefix+ref]; ok {
			return id, nil
		}
	}
	cure := stacks.Suggest(ref, choices)
	if shortCommitPattern.MatchString(ref) {
		cure = "If it is a commit, give its full ID."
	}
	return "", fmt.Errorf("%s has no tag or branch %q. %s", withoutCredentials(url), ref, cure)
}
