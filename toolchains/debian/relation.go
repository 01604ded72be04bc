package debian

import (
	"iter"
	"strconv"
	"strings"

	"pault.ag/go/debian/version"
)

// relation is one name of a Depends, Provides or Conflicts field: "name:arch (op version)".
type relation struct {
	name, arch  string
	op, version string
}

// items yields the parts of a list, without blanks.
func items(list, separator string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := range strings.SplitSeq(list, separator) {
			if item = strings.TrimSpace(item); item != "" && !yield(item) {
				return
			}
		}
	}
}

// parseRelation never fails: malformed text gives a relation that nothing satisfies.
func parseRelation(text string) relation {
	var r relation
	name, constraint, _ := strings.Cut(text, "(")
	r.name, r.arch, _ = strings.Cut(strings.TrimSpace(name), ":")
	constraint = strings.TrimSpace(strings.TrimSuffix(constraint, ")"))
	r.version = strings.TrimLeft(constraint, "<=>")
	r.op = constraint[:len(constraint)-len(r.version)]
	r.version = strings.TrimSpace(r.version)
	return r
}

// allows reports whether the constraint admits a version. That is "" for a
// Provides without one, which satisfies only a relation without one.
func (r relation) allows(offered string) bool {
	if r.op == "" && r.version == "" {
		return true
	}
	if offered == "" {
		return false
	}
	order := compareVersions(offered, r.version)
	switch r.op {
	case "<<":
		return order < 0
	case "<=", "<": // dpkg reads the old one-character forms as inclusive.
		return order <= 0
	case "=":
		return order == 0
	case ">=", ">":
		return order >= 0
	case ">>":
		return order > 0
	}
	return false
}

// allowsArch holds for every package of a one-arch universe, unless the relation names another arch.
func (r relation) allowsArch(p *Package) bool {
	return r.arch == "" || r.arch == "any" || r.arch == "native" || r.arch == p.Arch
}

func compareVersions(a, b string) int {
	if a == b {
		return 0
	}
	return version.Compare(splitVersion(a), splitVersion(b))
}

// splitVersion is version.Parse without its checks: like apt, we must order the
// odd versions that vendors publish.
func splitVersion(text string) version.Version {
	var v version.Version
	if digits, rest, found := strings.Cut(text, ":"); found {
		if epoch, err := strconv.ParseUint(digits, 10, 32); err == nil {
			v.Epoch, text = uint(epoch), rest
		}
	}
	v.Version, v.Revision, _ = strings.CutLast(text, "-")
	return v
}
