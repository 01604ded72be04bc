package attest

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// statement is an in-toto Statement v1 whose predicate is SLSA Provenance v1.
type statement struct {
	Type          string     `json:"_type"`
	Subject       []resource `json:"subject"`
	PredicateType string     `json:"predicateType"`
	Predicate     struct {
		BuildDefinition buildDefinition `json:"buildDefinition"`
		RunDetails      struct {
			Builder struct {
				ID string `json:"id"`
			} `json:"builder"`
		} `json:"runDetails"`
	} `json:"predicate"`
}

type buildDefinition struct {
	BuildType            string     `json:"buildType"`
	ExternalParameters   parameters `json:"externalParameters"`
	ResolvedDependencies []resource `json:"resolvedDependencies,omitempty"`
}

type parameters struct {
	Stack      string            `json:"stack"`
	Unit       string            `json:"unit"`
	Version    string            `json:"version"`
	Layout     string            `json:"layout"`
	Variant    map[string]string `json:"variant,omitempty"`
	CPU        stacks.Level      `json:"cpu,omitempty"`
	GPUTargets []string          `json:"gpuTargets,omitempty"`
	BuildArch  stacks.Arch       `json:"buildArch"`
	Epoch      int64             `json:"sourceDateEpoch"`
}

type resource struct {
	Name   string            `json:"name,omitempty"`
	URI    string            `json:"uri,omitempty"`
	Digest map[string]string `json:"digest,omitempty"`
}

// treeAlgorithm names the hash of a folder's listing, which no file has as its SHA-256.
const treeAlgorithm = "stackbuildTree"

func sha256Of(digest cache.Digest) map[string]string {
	return map[string]string{"sha256": digest.String()}
}

// provenance names no machine, engine or time of day, so a rebuild gives the same statement.
func (s subject) provenance() ([]byte, error) {
	doc := statement{
		Type: "https://in-toto.io/Statement/v1", PredicateType: "https://slsa.dev/provenance/v1",
		Subject: []resource{{Name: path.Base(s.Path), Digest: sha256Of(s.SHA256)}},
	}
	doc.Predicate.RunDetails.Builder.ID = "https://example.org/stackbuild"
	doc.Predicate.BuildDefinition = buildDefinition{
		BuildType: "https://example.org/stackbuild/package/v1",
		ExternalParameters: parameters{
			Stack: s.stack, Unit: s.Unit, Version: s.Version, Layout: s.Layout, Variant: s.Variant, CPU: s.CPU,
			GPUTargets: stacks.GFXNames(s.GPUTargets), BuildArch: s.Origin.BuildArch, Epoch: s.Origin.Epoch,
		},
		ResolvedDependencies: s.materials(),
	}
	text, err := json.Marshal(doc) // One line, as tools that gather statements expect.
	return append(text, '\n'), err
}

func (s subject) materials() []resource {
	var list []resource
	for _, source := range s.Origin.Sources {
		list = append(list, sourceMaterials(source)...)
	}
	for _, build := range s.Origin.Builds {
		list = append(list, resource{Name: "build " + build.Name, Digest: map[string]string{treeAlgorithm: build.SHA256.String()}})
	}
	for _, id := range s.Origin.Roots {
		if algorithm, sum, hasImage := strings.Cut(s.roots[id].Image, ":"); hasImage {
			list = append(list, resource{Name: "image", Digest: map[string]string{algorithm: sum}})
		}
	}
	for _, p := range slices.Concat(s.Bundled, s.rootPackages()) {
		material := resource{URI: debURL(p.Repository, p.Name, p.Version, cmp.Or(p.Arch, string(s.Arch)))}
		if p.SHA256 != (cache.Digest{}) {
			material.Digest = sha256Of(p.SHA256)
		}
		list = append(list, material)
	}
	return list
}

func sourceMaterials(source manifest.Source) []resource {
	own := resource{Name: "source"}
	switch source.Kind {
	case stacks.FromPath:
		own.Digest = map[string]string{treeAlgorithm: source.SHA256.String()}
	case stacks.FromURL:
		own.URI, own.Digest = source.Location, sha256Of(source.SHA256)
	case stacks.FromGit:
		if own.Digest = map[string]string{"gitCommit": source.Commit}; strings.Contains(source.Location, "://") {
			own.URI = "git+" + source.Location
		} else {
			own.Name += " " + source.Location
		}
	case stacks.FromDebian:
		own.URI = debURL("", source.Location, source.Version, "source")
	}
	list := []resource{own}
	for _, file := range slices.Concat(source.Files, source.Patches) {
		list = append(list, resource{Name: file.Name, Digest: sha256Of(file.SHA256)})
	}
	return list
}
