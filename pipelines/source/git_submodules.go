package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
)

type submodule struct{ path, url, commit string }

// submodules returns those of the links that a recursive clone would fill.
func (dir gitDir) submodules(ctx context.Context, files, links []gitObject) ([]submodule, error) {
	i := slices.IndexFunc(files, func(file gitObject) bool { return file.path == ".gitmodules" })
	if i < 0 || len(links) == 0 {
		return nil, nil
	}
	listing, err := dir.run(ctx, "config", "--no-includes", "--null", "--list", "--blob="+files[i].id)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	sections := map[string]string{} // by path
	for setting := range strings.SplitSeq(listing, "\x00") {
		name, value, _ := strings.Cut(setting, "\n")
		settings[name] = value
		if section, ok := strings.CutSuffix(name, ".path"); ok {
			sections[value] = section
		}
	}
	var modules []submodule
	for _, link := range links {
		section := sections[link.path]
		if url := settings[section+".url"]; url != "" && settings[section+".update"] != "none" {
			modules = append(modules, submodule{path: link.path, url: url, commit: link.id})
		}
	}
	return modules, nil
}

func (f *Fetcher) submoduleTree(ctx context.Context, parentURL string, module submodule) (cache.Tree, error) {
	url := submoduleURL(parentURL, module.url)
	// As in git, somebody else's repository may not pull in the user's own.
	if isLocalRepository(url) && !isLocalRepository(parentURL) {
		return nil, fmt.Errorf("its URL %q is a path on this machine, which a remote repository may not name; use a release archive instead", url)
	}
	return f.commitTree(url, module.commit).Load(ctx)
}

// submoduleURL resolves a URL that starts with ./ or ../ against the parent's,
// which counts as a folder. It never climbs past the host.
func submoduleURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	host, dir := "", parent
	if scheme, rest, ok := strings.Cut(parent, "://"); ok {
		authority, below, _ := strings.Cut(rest, "/")
		host, dir = scheme+"://"+authority, "/"+below
	} else if !isLocalRepository(parent) {
		name, below, _ := strings.Cut(parent, ":")
		host, dir = name+":", below
	}
	return host + path.Join(dir, url)
}
