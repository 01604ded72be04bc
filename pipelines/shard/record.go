package shard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/pack"
)

// RecordPath is where a shard's dist folder says what it is.
const RecordPath = dist.ReportDir + "/shard.json"

// Inputs holds a digest for each thing that decides what a run writes.
type Inputs map[string]cache.Digest

// Differences names a few of the things in which two runs differ. It is empty if they agree.
func (in Inputs) Differences(other Inputs) string {
	all := maps.Clone(in)
	maps.Copy(all, other)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return in[name] == other[name] })
	return few(names)
}

func few(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Record is what a shard tells merge.
type Record struct {
	Part   Part   `json:"shard"`
	Inputs Inputs `json:"inputs"`
	// Whole names the units of a run without shards.
	Whole []string `json:"whole"`
	// Packed has the units that this shard has published.
	Packed map[string]pack.Packed `json:"packed"`
	// Failed names the tasks that did.
	Failed []string `json:"failed"`

	Dir string `json:"-"`
}

// Read returns the records of some dist folders in order, if they are all the shards of one run.
func Read(dirs []string) ([]Record, error) {
	records := make([]Record, len(dirs))
	for i, dir := range dirs {
		path := filepath.Join(dir, RecordPath)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is not a shard: it lacks %s; give the whole output folders of `stackbuild run --shard`", dir, RecordPath)
		} else if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &records[i]); err != nil || records[i].Inputs == nil || records[i].Part.Count == 0 {
			return nil, fmt.Errorf("%s is damaged; run that shard again", path)
		}
		records[i].Dir = dir
	}
	slices.SortStableFunc(records, func(a, b Record) int { return a.Part.Index - b.Part.Index })
	return records, check(records)
}

func check(records []Record) error {
	first, dirs := records[0], map[int]string{}
	for _, r := range records {
		switch differences := first.Inputs.Differences(r.Inputs); {
		case r.Part.Count != first.Part.Count:
			return fmt.Errorf("%s is shard %s, but %s is shard %s; run all with the same count", first.Dir, first.Part, r.Dir, r.Part)
		case differences != "":
			return fmt.Errorf("%s and %s are from different inputs: they differ in %s; run all shards on one commit, with the same --var and --only", first.Dir, r.Dir, differences)
		case dirs[r.Part.Index] != "":
			return fmt.Errorf("%s and %s are both shard %s; give each once", dirs[r.Part.Index], r.Dir, r.Part)
		case len(r.Failed) > 0:
			return fmt.Errorf("shard %s in %s has failed (%s); mend that and run it again", r.Part, r.Dir, few(r.Failed))
		}
		dirs[r.Part.Index] = r.Dir
	}
	var missing []string
	for index := 1; index <= first.Part.Count; index++ {
		if dirs[index] == "" {
			missing = append(missing, Part{index, first.Part.Count}.String())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("shards are missing: %s; make each with `stackbuild run --shard %s --out DIR`", few(missing), missing[0])
	}
	return nil
}
