package pipelines

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Why says what forces a build, or if it is cached, what forced it the last time.
func (p *Pipeline) Why(ctx context.Context, planned Planned, plan []Planned) (verdict string, causes []string, err error) {
	h := p.history(planned.Cell)
	switch {
	case planned.step == nil:
		for _, other := range plan {
			if !other.Cached && slices.Contains(planned.Needs, other.Name) {
				causes = append(causes, other.Name+" must be built first; if its output stays the same, this will not be")
			}
		}
		return "waits for a dependency", causes, nil
	case h.Last.Lines == nil && planned.Cached:
		return "is cached, and was not built from this folder", nil, nil
	case h.Last.Lines == nil:
		return "will be built: it has not been built from this folder before", nil, nil
	case planned.Cached && (h.BeforeLast.Lines == nil || !slices.Equal(h.Last.Lines, p.runner.Key(*planned.step).Lines())):
		return "is cached", nil, nil
	case planned.Cached:
		return "is cached; it was last rebuilt because", p.differences(h.BeforeLast, h.Last), nil
	}
	now, err := p.snapshot(ctx, *planned.step)
	return "will be rebuilt because", p.differences(h.Last, now), err
}

// mostFiles is how many changed files of one input are named.
const mostFiles = 10

func (p *Pipeline) differences(before, after snapshot) []string {
	var causes []string
	explained := map[string]bool{}
	for _, line := range slices.Concat(after.Lines, before.Lines) {
		wasThere, isThere := slices.Contains(before.Lines, line), slices.Contains(after.Lines, line)
		label, _, _ := strings.Cut(line, ":")
		old, hadTree := p.store.Listing(before.Trees[label])
		tree, hasTree := p.store.Listing(after.Trees[label])
		switch {
		case wasThere && isThere || explained[label]:
		case hadTree && hasTree:
			explained[label] = true
			changes := old.Changes(tree)
			if len(changes) > mostFiles {
				changes = append(changes[:mostFiles], fmt.Sprintf("and %d more", len(changes)-mostFiles))
			}
			causes = append(causes, label+": "+strings.Join(append(changes, "it comes from another place")[:max(1, len(changes))], ", "))
		case strings.HasPrefix(label, "root layer"):
			explained[label] = true
			causes = append(causes, "the Debian packages of its root changed (see the lock, tools and libraries)")
		case label == "helper":
			explained[label] = true
			causes = append(causes, "stackbuild itself changed")
		case isThere:
			causes = append(causes, "new "+line)
		default:
			causes = append(causes, "old "+line)
		}
	}
	if len(causes) == 0 {
		return []string{"its result is no longer in the cache"}
	}
	return slices.Compact(causes)
}
