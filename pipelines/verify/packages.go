package verify

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/conda"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

func comparePackages(store *cache.Store, reference Reference, rebuilt manifest.Manifest, theirs, ours manifest.Artifact) (Difference, error) {
	d := Difference{Path: theirs.Path, Problem: "it differs", Inputs: otherInputs(reference.Manifest, rebuilt, theirs, ours), Files: compareListings(theirs, ours)}
	if len(d.Files) == 0 {
		d.Problem = "its files are the same, but its metadata, file modes or compression differ"
		if a, b := firstOtherLines(theirs.Index, ours.Index); a != b {
			d.Problem = fmt.Sprintf("its files are the same, but its metadata has %q where the rebuild's has %q", a, b)
		}
		return d, nil
	}
	theirPath := filepath.Join(reference.Dir, theirs.Path)
	if digest, err := hashFile(theirPath); err != nil || digest != theirs.SHA256 {
		d.Problem += "; put the package beside its manifest to see ELF sections and causes"
		return d, nil
	}

	// Someone else's files stay out of the real cache.
	dir, err := store.TempDir()
	if err != nil {
		return d, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // The store clears up what is left.
	scratch, err := cache.Open(dir)
	if err != nil {
		return d, err
	}
	defer scratch.Close()
	theirFiles, err := unpack(scratch, theirPath, theirs)
	if err != nil {
		d.Problem = "it cannot be unpacked: " + err.Error()
		return d, nil
	}
	ourFiles, err := unpack(scratch, store.Path(cache.Blob{Digest: ours.SHA256, Size: ours.Size}), ours)
	for i, file := range d.Files {
		a, inTheirs := theirFiles.Lookup(strings.TrimPrefix(file.Path, "/"))
		b, inOurs := ourFiles.Lookup(strings.TrimPrefix(file.Path, "/"))
		if inTheirs && inOurs && a.Kind == cache.File && b.Kind == cache.File {
			err = errors.Join(err, d.Files[i].look(scratch, a.Blob, b.Blob))
		}
		if len(d.Inputs) > 0 {
			d.Files[i].Cause = "" // Other inputs explain it better than a guess.
		}
	}
	return d, err
}

func unpack(store *cache.Store, path string, a manifest.Artifact) (cache.Tree, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if a.Format == stacks.Conda {
		contents, err := conda.Unpack(store, file, a.Size)
		return contents.Files, err
	}
	contents, err := debian.Unpack(store, file, nil)
	return contents.Data, err
}

// compareListings needs only the manifests.
func compareListings(theirs, ours manifest.Artifact) []File {
	unmatched := map[string]manifest.File{}
	for _, file := range ours.Files {
		unmatched[file.Path] = file
	}
	var files []File
	for _, a := range theirs.Files {
		b, found := unmatched[a.Path]
		delete(unmatched, a.Path)
		switch {
		case !found:
			files = append(files, File{Path: a.Path, Problem: "the rebuild lacks it"})
		case a.Link != b.Link:
			files = append(files, File{Path: a.Path, Problem: fmt.Sprintf("it links to %q, the rebuild's to %q", a.Link, b.Link)})
		case a.SHA256 != b.SHA256:
			files = append(files, compareEntries(a, b))
		}
	}
	for path := range unmatched {
		files = append(files, File{Path: path, Problem: "only the rebuild has it"})
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

func compareEntries(a, b manifest.File) File {
	file := File{Path: a.Path, Problem: "other content of the same size"}
	if a.Size != b.Size {
		file.Problem = fmt.Sprintf("%d bytes, the rebuild's %d", a.Size, b.Size)
	}
	for _, target := range slices.Concat(a.GPUTargets, b.GPUTargets) {
		if a.GPUHashes[target] != b.GPUHashes[target] && !slices.Contains(file.GPUTargets, target.String()) {
			file.GPUTargets = append(file.GPUTargets, target.String())
		}
	}
	if len(file.GPUTargets) > 0 && len(file.GPUTargets) < len(a.GPUTargets) {
		file.Cause = "a random seed, or another changing value, that only the code for " + strings.Join(file.GPUTargets, " and ") + " holds"
	}
	return file
}

func firstOtherLines(a, b string) (string, string) {
	for a != "" || b != "" {
		var first, second string
		first, a, _ = strings.Cut(a, "\n")
		if second, b, _ = strings.Cut(b, "\n"); first != second {
			return strings.TrimSpace(first), strings.TrimSpace(second)
		}
	}
	return "", ""
}

// otherInputs says how the two builds were not given the same.
func otherInputs(reference, rebuilt manifest.Manifest, theirs, ours manifest.Artifact) (causes []string) {
	note := func(differs bool, format string, args ...any) {
		if differs {
			causes = append(causes, fmt.Sprintf(format, args...))
		}
	}
	a, b := theirs.Origin, ours.Origin
	note(theirs.Version != ours.Version, "it has the version %s, the rebuild %s", theirs.Version, ours.Version)
	note(!slices.Equal(theirs.GPUTargets, ours.GPUTargets), "it is for %v, the rebuild for %v; give verify the --var and --only of that run", theirs.GPUTargets, ours.GPUTargets)
	note(a.Epoch != b.Epoch, "it stems from an earlier run, with SOURCE_DATE_EPOCH=%d; the manifest has %d", a.Epoch, b.Epoch)
	note(a.BuildArch != b.BuildArch, "it was built on %s, the rebuild on %s", a.BuildArch, b.BuildArch)
	note(asJSON(a.Sources) != asJSON(b.Sources), "its source or patches are not those of this checkout")
	ourPackages := map[manifest.DebianPackage]bool{}
	for _, id := range b.Roots {
		for _, p := range rebuilt.Roots[id].Packages {
			ourPackages[p] = true
		}
	}
	for _, id := range a.Roots {
		packages := reference.Roots[id].Packages
		if i := slices.IndexFunc(packages, func(p manifest.DebianPackage) bool { return !ourPackages[p] }); i >= 0 {
			return append(causes, fmt.Sprintf("its build root had %s %s, which the rebuild's lacks; use its lock", packages[i].Name, packages[i].Version))
		}
	}
	return causes
}
