package pack

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// forwarders returns the files by which the system finds a nested layout's
// programs, CMake packages and pkg-config modules.
func (j *unitJob) forwarders(p *part) ([]file, error) {
	if !j.Output.Layout.Nested {
		return nil, nil
	}
	dirs, system := j.Cells[0].Dirs, stacks.SystemLib(j.Output.Layout, j.Arch)
	var forwarders []file
	for _, f := range p.files {
		dir, name := "/"+path.Dir(f.Path), path.Base(f.Path)
		var entry cache.Entry
		var err error
		switch lower := strings.ToLower(name); {
		case f.Kind == cache.EmptyDir:
			continue
		case dir == dirs.Bin:
			entry, err = relativeLink(path.Join("/usr/bin", name), "/"+f.Path)
		case f.Kind == cache.File && path.Base(dir) == "pkgconfig":
			// A copy, since pkg-config would take a link's own folder for ${pcfiledir}.
			var text []byte
			if text, err = j.Store.Bytes(f.Blob); err == nil {
				entry, err = j.Store.TextFile(path.Join(system, "pkgconfig", name)[1:], strings.ReplaceAll(string(text), "${pcfiledir}", dir), false)
			}
		case strings.HasSuffix(lower, "config.cmake") || strings.HasSuffix(name, "ConfigVersion.cmake") || strings.HasSuffix(lower, "-config-version.cmake"):
			// Not a link either: a package file finds its prefix from its own path.
			entry, err = j.Store.TextFile(path.Join(system, "cmake", cmakePackage(name), name)[1:], fmt.Sprintf("include([==[/%s]==])\n", f.Path), false)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		forwarders = append(forwarders, file{Entry: entry, role: f.role})
	}
	return forwarders, nil
}

func cmakePackage(name string) string {
	for _, suffix := range []string{"ConfigVersion.cmake", "-config-version.cmake", "Config.cmake", "-config.cmake"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func relativeLink(at, target string) (cache.Entry, error) {
	relative, err := filepath.Rel(path.Dir(at), target)
	return cache.Entry{Path: at[1:], Kind: cache.Symlink, Target: relative}, err
}
