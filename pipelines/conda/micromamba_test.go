package conda

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

// client is a micromamba that knows one channel, and keeps its state to itself.
type client struct {
	workshop
	channel, home string
}

func (w workshop) publish(packages ...Package) client {
	testenv.Need(w, "micromamba")
	c := client{w, w.TempDir(), w.TempDir()}
	files := map[string][]byte{}
	var indexed []Indexed
	for _, p := range packages {
		content, index := w.pack(p)
		files[p.Path()] = content
		indexed = append(indexed, Indexed{index, p.Path(), cache.Blob{Digest: cache.Sum(content), Size: int64(len(content))}})
	}
	indexes, err := Index(indexed)
	w.must(err)
	for _, group := range []map[string][]byte{files, indexes} {
		for name, content := range group {
			w.must(os.MkdirAll(filepath.Join(c.channel, filepath.Dir(name)), 0o755))
			w.must(os.WriteFile(filepath.Join(c.channel, name), content, 0o644))
		}
	}
	return c
}

// run returns the files of the packages that micromamba chose to link.
func (c client) run(command, prefix string, args ...string) string {
	c.Helper()
	cmd := exec.Command("micromamba", append([]string{
		command, "--no-rc", "--yes", "--json", "--prefix", prefix, "--override-channels", "--channel", "file://" + c.channel,
		"--safety-checks", "enabled", "--extra-safety-checks",
	}, args...)...)
	var warnings bytes.Buffer
	cmd.Stderr = &warnings
	cmd.Env = []string{"HOME=" + c.home, "MAMBA_ROOT_PREFIX=" + c.home + "/root", "CONDA_SUBDIR=linux-64", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		c.Fatalf("%s: %v\n%s%s", cmd, err, out, &warnings)
	}
	var result struct {
		Actions struct{ Link []struct{ Fn string } }
	}
	c.must(json.Unmarshal(out, &result))
	var linked []string
	for _, p := range result.Actions.Link {
		linked = append(linked, p.Fn)
	}
	return strings.Join(linked, " ")
}

func (c client) solve(specs ...string) string {
	c.Helper()
	return c.run("create", c.home+"/dry", append(specs, "--dry-run")...)
}

func (c client) installed(prefix string) cache.Tree {
	files, err := c.store.AddDir(prefix)
	c.must(err)
	return files.Filter(func(e cache.Entry) bool { return !strings.HasPrefix(e.Path, "conda-meta/") && e.Path != ".mambarc" })
}
