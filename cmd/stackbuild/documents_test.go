package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/xeipuuv/gojsonschema"

	"example.org/stackbuild/pipelines/manifest"
)

func init() { scriptCommands["documents"] = checkDocuments }

// sbomSchema is the one that the CycloneDX module carries. With those that it
// refers to loaded first, nothing is fetched.
var sbomSchema = sync.OnceValues(func() (*gojsonschema.Schema, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	if err != nil {
		return nil, err
	}
	loader := gojsonschema.NewSchemaLoader()
	loader.AutoDetect, loader.Draft = false, gojsonschema.Draft7
	for _, pattern := range []string{"spdx.schema.json", "jsf-0.82.schema*.json", "bom-1.6.schema.json"} {
		paths, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "schema", pattern)) // The patterns are well formed.
		if len(paths) != 1 {
			return nil, fmt.Errorf("the CycloneDX module lacks %s", pattern)
		}
		text, err := os.ReadFile(paths[0])
		if err != nil {
			return nil, err
		} else if strings.HasPrefix(pattern, "bom") {
			return loader.Compile(gojsonschema.NewBytesLoader(text))
		} else if err := loader.AddSchemas(gojsonschema.NewBytesLoader(text)); err != nil {
			return nil, err
		}
	}
	return nil, os.ErrNotExist
})

// documents DIST checks each package's SBOM against the schema, and that it and the
// provenance name the package's hash. It prints the packages.
func checkDocuments(ts *testscript.TestScript, _ bool, args []string) {
	m, err := manifest.Read(ts.MkAbs(args[0]))
	ts.Check(err)
	schema, err := sbomSchema()
	ts.Check(err)
	if broken, err := schema.Validate(gojsonschema.NewStringLoader(`{"bomFormat": "CycloneDX", "specVersion": "1.6", "components": [{}]}`)); err != nil || broken.Valid() {
		ts.Fatalf("the schema accepts a component without a name: %v", err)
	}
	for _, a := range m.Artifacts {
		sbom := ts.ReadFile(path.Join(args[0], a.Path+".cdx.json"))
		verdict, err := schema.Validate(gojsonschema.NewStringLoader(sbom))
		if ts.Check(err); !verdict.Valid() || !strings.Contains(sbom, a.SHA256.String()) {
			ts.Fatalf("the SBOM of %s: %v\n%s", a.Path, verdict.Errors(), sbom)
		}
		for _, file := range a.Files {
			if file.Link == "" && !strings.Contains(sbom, file.SHA256.String()) {
				ts.Fatalf("the SBOM of %s lacks %s", a.Path, file.Path)
			}
		}
		var statement struct {
			Subject []struct{ Digest map[string]string }
		}
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(path.Join(args[0], a.Path+".intoto.json"))), &statement))
		if len(statement.Subject) != 1 || statement.Subject[0].Digest["sha256"] != a.SHA256.String() {
			ts.Fatalf("the provenance of %s is about %v", a.Path, statement.Subject)
		}
		fmt.Fprintln(ts.Stdout(), a.Path)
	}
}
