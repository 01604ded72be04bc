package source

import (
	"flag"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIgnoreFiles(t *testing.T) {
	for name, c := range map[string]struct{ around, want files }{
		"parents, negation, CRLF and BOM": {
			files{".gitignore": "\ufeff*.o\r\n/a/src/gen\r\n", "a/.gitignore": "!keep.o\n", "a/src/x.o": "", "a/src/keep.o": "", "a/src/gen/x": "", "a/src/d/gen": ""},
			files{"keep.o": "", "d/gen": ""},
		},
		"a source that is itself ignored": {
			files{".gitignore": "a/**\n", "a/src/.gitignore": "*.o\n", "a/src/x.c": "", "a/src/x.o": ""},
			files{".gitignore": "*.o\n", "x.c": ""},
		},
		"a link is not followed": {
			files{"rules": "*.c\n", "a/src/.gitignore": "-> ../../rules", "a/src/x.c": ""},
			files{".gitignore": "-> ../../rules", "x.c": ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.around)
			p.wantFiles(p.folder("a/src"), Pin{}, c.want)
			files{".git/info/exclude": "*\n"}.writeTo(t, p.dir)
			p.wantFiles(p.folder("a/src"), Pin{}, c.want)
		})
	}
}

func TestIgnoreFilesOutsideTheProjectDoNotCount(t *testing.T) {
	p := newProject(t, files{".gitignore": "*.c\n", "repo/.git/HEAD": "", "repo/src/x.c": "", "src/x.h": ""})
	p.wantFiles(p.folder("repo/src"), Pin{}, files{"x.c": ""})

	home := filepath.Dir(p.dir)
	t.Setenv("HOME", home)
	files{".gitignore": "*.h\n", ".config/git/ignore": "*.h\n", "beside/x.h": ""}.writeTo(t, home)
	p.wantFiles(p.folder("src"), Pin{}, files{"x.h": ""})
	p.wantFiles(p.folder("../beside"), Pin{}, files{"x.h": ""})
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	useGit(t)
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(t, flag.Set("rapid.seed", "4"))
	}
	repo := realPath(t.TempDir())
	runGit(t, repo, "init", "--quiet", "--template=")
	source := filepath.Join(repo, "a")

	folders := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c.d", "[a]"}), 0, 3)
	names := rapid.SampledFrom([]string{"x", "x.o", "y.o", "X.O", "ab", "#x", "!x", "x ", "é", ".x"})
	globs := rapid.SampledFrom([]string{
		"a", "b", "x", "*", "**", "*.o", "?", "??", "x*", "*.*", "a*", "[ab]", "[!a]", "[^x].o", "[a-c]*", "[[:upper:]]*",
		`\[a]`, `\#x`, "#x", `\!x`, `x\ `, "x ", "{a,b}", "**.o", "c.d",
	})
	// An open bracket comes only last: unlike git, the matcher takes no slash inside brackets.
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(globs, 1, 3).Draw(t, "globs"), "/") +
			rapid.SampledFrom([]string{"\n", "\n", "/\n", "\r\n", "  \n", "[\n"}).Draw(t, "end")
	})

	rapid.Check(t, func(r *rapid.T) {
		rules := func() string { return strings.Join(rapid.SliceOfN(line, 0, 6).Draw(r, "rules"), "") }
		// The source itself is kept, since git would not look into it otherwise.
		content := files{".gitignore": rules() + "!/a\n", "a/.gitignore": rules()}
		for range 25 {
			content[path.Join("a", path.Join(folders.Draw(r, "folder")...), names.Draw(r, "name"))] = ""
		}
		for range 3 {
			content[path.Join("a", path.Join(folders.Draw(r, "folder")...), ".gitignore")] = rules()
		}
		check(t, os.RemoveAll(source))
		content.writeTo(t, repo)

		want := strings.FieldsFunc(runGit(t, source, "ls-files", "-z", "-o", "--exclude-standard"), func(c rune) bool { return c == 0 })
		slices.Sort(want)
		scanned, err := scan(t.Context(), source, places{stackDir: repo}, false)
		check(t, err)
		var got []string
		for _, file := range scanned {
			got = append(got, file.path)
		}
		if !slices.Equal(got, want) {
			maps.DeleteFunc(content, func(_, text string) bool { return text == "" })
			r.Fatalf("with %q\ngot  %q\nwant %q", content, got, want)
		}
	})
}
