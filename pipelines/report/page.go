package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

//go:embed page
var assets embed.FS

// pageData is all that the page knows. The browser draws it, so a run only pays for encoding it.
type pageData struct {
	record
	Version  string            `json:"version"`
	Logs     map[string]string `json:"logs"`
	Packages []pagePackage     `json:"packages"`
}

type pagePackage struct {
	Name      string          `json:"name"`
	Path      string          `json:"path"`
	Component string          `json:"component"`
	Output    string          `json:"output"`
	Arch      stacks.Arch     `json:"arch"`
	Size      int64           `json:"size"`
	Depends   []string        `json:"depends,omitempty"`
	GFX       []string        `json:"gfx,omitempty"`
	Waivers   []stacks.Waiver `json:"waivers,omitempty"`
	FileCount int             `json:"count"`
	Files     []pageFile      `json:"files,omitempty"`
}

type pageFile struct {
	Path string      `json:"path"`
	Link string      `json:"link,omitempty"`
	Role stacks.Role `json:"role"`
	Size int64       `json:"size"`
	GFX  []string    `json:"gfx,omitempty"`
}

// The page lists about mostFiles files in all, and the manifest the rest.
const mostFiles, fewestFilesEach = 40_000, 10

func pagePackages(artifacts []manifest.Artifact) []pagePackage {
	packages := make([]pagePackage, len(artifacts))
	for i, a := range artifacts {
		packages[i] = pagePackage{
			Name: a.Package, Path: a.Path, Component: a.Component, Output: a.Output, Arch: a.Arch, Size: a.Size,
			Depends: a.Depends, GFX: stacks.GFXNames(a.GPUTargets), Waivers: a.Waivers, FileCount: len(a.Files),
		}
		for _, f := range a.Files[:min(len(a.Files), max(fewestFilesEach, mostFiles/len(artifacts)))] {
			packages[i].Files = append(packages[i].Files, pageFile{f.Path, f.Link, f.Role, f.Size, stacks.GFXNames(f.GPUTargets)})
		}
	}
	return packages
}

func asset(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, _ := assets.ReadFile("page/" + name) // Embedded files cannot fail to be read.
		text.Write(data)
	}
	return text.String()
}

// page holds no text of the run but in its JSON, where the encoder leaves no "<" to end the element.
func (r record) page(logs map[string]string) ([]byte, error) {
	data, err := json.Marshal(pageData{r, r.Manifest.Version, logs, pagePackages(r.Manifest.Artifacts)})
	script := asset("common.js", "tables.js", "graph.js", "timeline.js", "main.js")
	sum := sha256.Sum256([]byte(script))
	fill := strings.NewReplacer(
		"{{hash}}", base64.StdEncoding.EncodeToString(sum[:]), "{{style}}", asset("style.css"), "{{script}}", script, "{{data}}", string(data))
	return []byte(fill.Replace(asset("index.html"))), err
}
