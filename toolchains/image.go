package toolchains

import (
	"errors"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/image"
)

// An image enters a root as the packages that its dpkg database lists, so that
// they are withheld, upgraded and depended on like those of an archive.
const (
	// fromImage is the Repository of such a package. No description can give this name.
	fromImage = "(image)"
	// looseFiles is a made-up package for the files that no real one owns.
	looseFiles = "loose-files-of-the-image"
)

func (s *Set) imageKey(kind string, t *stacks.Toolchain) *cache.Key {
	return cache.NewKey(kind).Add("rules", layerRules).Add("image", t.ImageDigest()).Add("arch", string(s.machine))
}

func (s *Set) imageFiles(t *stacks.Toolchain) (cache.Tree, error) {
	return s.images.Do(t.ImageDigest(), func() (cache.Tree, error) {
		return s.options.Store.TreeFor(s.imageKey("images", t), func() (cache.Tree, error) {
			return image.Pull(s.ctx, s.options.Archive.Client(), t.Image.Text, string(s.machine))
		})
	})
}

// imagePackages returns what is installed in a toolchain's image, if it has one.
func (s *Set) imagePackages(t *stacks.Toolchain) ([]*debian.Package, error) {
	if t.Image.Text == "" {
		return nil, nil
	}
	return s.installed.Do(t.ImageDigest(), func() ([]*debian.Package, error) {
		key := s.imageKey("image-packages", t)
		if packages, ok := cache.Recall[[]*debian.Package](s.options.Store, key); ok {
			return packages, nil
		}
		var packages []*debian.Package
		files, err := s.imageFiles(t)
		if err == nil {
			packages, err = debian.Installed(s.options.Store, files)
		}
		if err != nil {
			return nil, &imageError{t, err}
		}
		packages = append(packages, &debian.Package{Name: looseFiles, Version: "0", Arch: string(s.machine)})
		for _, p := range packages {
			p.Repository, p.SHA256 = fromImage, cache.Sum([]byte(key.ID().String()+" "+p.Name+":"+p.Arch))
		}
		return packages, cache.Remember(s.options.Store, key, packages)
	})
}

// imageError is an image that cannot be used. No change to the lock would help.
type imageError struct {
	toolchain *stacks.Toolchain
	cause     error
}

func (e *imageError) Unwrap() error { return e.cause }

func (e *imageError) Error() string {
	return e.toolchain.Image.Range.String() + ": the image " + e.toolchain.Image.Text + ": " + e.cause.Error()
}

// imageTier returns the image's packages for an arch, less those that have to be
// upgraded from the archive. The image is taken as whole: they depend on nothing.
func (s *Set) imageTier(t *stacks.Toolchain, arch stacks.Arch, indexes [][]*debian.Package) ([]*debian.Package, error) {
	packages, err := s.imagePackages(t)
	if len(packages) == 0 {
		return nil, err
	}
	archive := debian.NewUniverse(indexes...)
	var tier []*debian.Package
	for _, p := range packages {
		if (p.Arch == string(arch) || p.Arch == string(stacks.All)) && (!s.outdated[p.SHA256] || !archive.HasNewer(p)) {
			whole := *p
			whole.Depends, whole.Conflicts = "", ""
			tier = append(tier, &whole)
		}
	}
	return tier, nil
}

// noteOutdated marks the image's packages that stood in a resolution's way.
func (s *Set) noteOutdated(err error) {
	if obstacle, ok := errors.AsType[*debian.ObstacleError](err); ok && s.online {
		for _, p := range obstacle.Packages {
			if p.Repository == fromImage {
				s.outdated[p.SHA256] = true
			}
		}
	}
}

// imageNeeds asks for all that the image has for the build machine and a target.
func (s *Set) imageNeeds(t *stacks.Toolchain, target stacks.Arch) (stacks.Needs, error) {
	packages, err := s.imagePackages(t)
	var needs stacks.Needs
	for _, p := range packages {
		switch stacks.Arch(p.Arch) {
		case s.machine, stacks.All:
			needs.Tools = append(needs.Tools, wants(t, p.Name)...)
		case target:
			needs.Libraries = append(needs.Libraries, wants(t, p.Name)...)
		}
	}
	return needs, err
}

func (s *Set) imageContents(t *stacks.Toolchain, p *debian.Package) (debian.Contents, error) {
	files, err := s.imageFiles(t)
	if err != nil {
		return debian.Contents{}, &imageError{t, err}
	}
	var contents debian.Contents
	if p.Name == looseFiles {
		contents.Data, err = s.unowned(t, files)
	} else {
		contents, err = debian.InstalledContents(s.options.Store, files, p)
	}
	if err == nil {
		contents.Data, err = mergeUsr(contents.Data.Filter(func(e cache.Entry) bool { return worthKeeping(e.Path) }))
	}
	return contents, err
}

// enginesOwn are the folders that an engine fills.
var enginesOwn = []string{"dev", "proc", "run", "sys", "tmp"}

func (s *Set) unowned(t *stacks.Toolchain, files cache.Tree) (cache.Tree, error) {
	packages, err := s.imagePackages(t)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, dir := range enginesOwn {
		for _, entry := range files.Below(dir) {
			taken[entry.Path] = true
		}
	}
	for _, p := range packages {
		contents, err := debian.InstalledContents(s.options.Store, files, p)
		if err != nil {
			return nil, err
		}
		for _, entry := range contents.Data {
			taken[entry.Path] = true
		}
	}
	return files.Filter(func(e cache.Entry) bool { return !taken[e.Path] && !slices.Contains(enginesOwn, e.Path) }), nil
}
