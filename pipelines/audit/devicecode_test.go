package audit

import (
	"testing"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

func TestDeviceCodeNearTheLinkLimit(t *testing.T) {
	targets := []gfx.Target{{Processor: "gfx1100"}, {Processor: "gfx906"}}
	const warning = `/libbig.so holds 1.8 GiB of device code (gfx1100 900 MiB, gfx906 900 MiB), and linking fails at 2 GiB. ` +
		`The ways out: gpu = "split" in the output, fewer targets through exclude_gfx, --offload-compress, or loose code objects.`
	for name, test := range map[string]struct {
		kind               binary.Kind
		codeSize, fileSize int64
		want               string
	}{
		"near":       {binary.Library, 900 << 20, 1801 << 20, warning},
		"far":        {binary.Library, 500 << 20, 1001 << 20, ""},
		"compressed": {binary.Library, 900 << 20, 200 << 20, ""},
		"not linked": {binary.OffloadBundle, 900 << 20, 1801 << 20, ""},
	} {
		t.Run(name, func(t *testing.T) {
			codes := []binary.Code{{Target: targets[0], Size: test.codeSize}, {Target: targets[1], Size: test.codeSize}}
			file := File{
				Size: test.fileSize, Shown: "/libbig.so",
				Info: binary.Info{Kind: test.kind, Bundles: []binary.Bundle{{Codes: codes}}},
			}
			findings, warnings, err := Check(nil, Subject{Component: &stacks.Component{ShipsGFX: true}, GFX: targets, Files: []File{file}})
			if got := append(warnings, "")[0]; err != nil || len(findings) > 0 || got != test.want {
				t.Errorf("got the warning %q, the findings %+v and the error %v; want only %q", got, []Finding(findings), err, test.want)
			}
		})
	}
}
