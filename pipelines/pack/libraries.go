package pack

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"pault.ag/go/debian/version"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// relateLibraries makes each library that a part's files need a dependency, or a finding.
func (j *unitJob) relateLibraries(p *part, offers []offer) error {
	for _, f := range p.files {
		for _, soname := range f.info.Needed {
			if i := slices.IndexFunc(offers, func(o offer) bool { return slices.Contains(o.libraries, soname) }); i >= 0 {
				if offers[i].slot != p.slot {
					p.uses = append(p.uses, offers[i].slot)
				}
				continue
			}
			owner, _ := j.debian.Library(soname, absoluteRunPaths(f.info)...)
			if owner == nil || strings.Contains(soname, "/") {
				j.findings.Add(stacks.AuditNeeded, stacks.Shown(f.Path), "needs %s, which no package for %s provides: it was only in the build root. "+
					"Install it too, or add its component to depends_on, or its Debian package to libraries.", soname, j.Arch)
				continue
			}
			relation, err := owner.Relation(j.Store, soname, symbolsOf(f.info, soname))
			if err != nil {
				return err
			}
			if !j.isConda() {
				p.system = append(p.system, relation)
			} else if slices.Contains(stacks.Texts(j.Output.Bundle), soname) {
				p.uses, p.depends = append(p.uses, j.bundleName()), append(p.depends, j.bundleSpec())
			} else if spec, found := condaProvider(j.Output, owner, soname, relation); found {
				p.system, p.depends = append(p.system, relation), append(p.depends, spec)
			} else {
				j.findings.Add(stacks.AuditNeeded, stacks.Shown(f.Path), "needs %[1]s (Debian's %[2]s), for which no conda package is known. In output %[3]q, "+
					`either name one with providers = { %[1]q = "PACKAGE" }, or carry the library along with bundle = [%[1]q].`, soname, owner.Name, j.Output.Name)
			}
		}
	}
	return nil
}

func (p *Packer) bundleSpec() string { return p.bundleName() + " ==" + p.Stack.Version.Conda() }

func absoluteRunPaths(info binary.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.RunPaths), func(dir string) bool { return !path.IsAbs(dir) })
}

// symbolsOf returns what a file may take from a library, as a symbols file spells it.
func symbolsOf(info binary.Info, soname string) []string {
	var symbols []string
	for _, symbol := range info.Imports {
		if symbol.Library == "" || symbol.Library == soname {
			symbols = append(symbols, symbol.Name+"@"+cmp.Or(symbol.Version, "Base"))
		}
	}
	for _, version := range info.VersionNeeds[soname] {
		symbols = append(symbols, version+"@"+version)
	}
	return symbols
}

// compilerRuntimes are conda-forge's packages of GCC's libraries, whose versions are GCC's as in Debian.
var compilerRuntimes = map[string]string{
	"libgcc_s.so.1": "libgcc", "libatomic.so.1": "libgcc", "libquadmath.so.0": "libgcc", "libgomp.so.1": "libgomp",
	"libstdc++.so.6": "libstdcxx", "libgfortran.so.5": "libgfortran5",
}

// knownProviders are conda-forge packages whose releases all have these SONAMEs.
var knownProviders = map[string]string{
	"libz.so.1": "libzlib", "libzstd.so.1": "zstd", "liblzma.so.5": "liblzma", "libbz2.so.1.0": "bzip2",
	"libnuma.so.1": "libnuma", "libelf.so.1": "elfutils", "libudev.so.1": "libudev1", "libOpenCL.so.1": "ocl-icd",
	"libdrm.so.2": "libdrm", "libdrm_amdgpu.so.1": "libdrm", "libexpat.so.1": "libexpat", "libsqlite3.so.0": "libsqlite",
	"libblas.so.3": "libblas", "liblapack.so.3": "liblapack", "libcudart.so.12": "cuda-cudart >=12,<13", "libze_loader.so.1": "level-zero",
}

const glibcPackage = "libc6"

var lowerBound = regexp.MustCompile(`\(>= (?:\d+:)?(\d+(?:\.\d+)*)`)

// condaProvider returns the conda dependency for an outside library, given Debian's.
func condaProvider(output *stacks.Output, owner *toolchains.Package, soname, relation string) (string, bool) {
	if spec, found := output.Providers[soname]; found {
		return spec, true
	}
	name, found := compilerRuntimes[soname]
	if owner.Name == glibcPackage {
		name, found = "__glibc", true
	}
	if !found {
		spec, found := knownProviders[soname]
		return spec, found
	}
	if match := lowerBound.FindStringSubmatch(relation); match != nil {
		name += " >=" + match[1]
	}
	return name, true
}

// strongest keeps, of the lower bounds for each conda package, the highest.
func strongest(specs []string) []string {
	bounds := map[string]version.Version{}
	var others []string
	for _, spec := range specs {
		name, bound, _ := strings.Cut(spec, " >=")
		parsed, err := version.Parse(bound)
		if err != nil || strings.Contains(name, " ") {
			others = append(others, spec)
		} else if best, seen := bounds[name]; !seen || version.Compare(parsed, best) > 0 {
			bounds[name] = parsed
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bounds)) {
		others = append(others, name+" >="+bounds[name].String())
	}
	return sorted(others)
}
