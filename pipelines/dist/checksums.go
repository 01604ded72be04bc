package dist

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/attest"
)

// ChecksumsName lists every reproducible file, as sha256sum does.
const ChecksumsName = "SHA256SUMS"

const checksumsSignature = ChecksumsName + ".asc"

func checksums(files map[string]File) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text = fmt.Appendf(text, "%s  %s\n", files[name].Blob.Digest, name)
	}
	return text
}

// adoptDocuments mends a lost ledger, so that the documents of stale packages still leave.
func (f *Folder) adoptDocuments() {
	text, _ := os.ReadFile(f.path(ChecksumsName)) // Without it they stay, which harms nothing.
	sums := map[string]string{}
	for line := range strings.Lines(string(text)) {
		sum, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		sums[name] = sum
	}
	for _, artifact := range f.Previous.Artifacts {
		for _, document := range attest.Documents(f.Previous, artifact) {
			if digest, err := cache.ParseDigest(sums[document.Path]); err == nil {
				f.ledger[document.Path] = stamp{SHA256: digest}
			}
		}
	}
}
