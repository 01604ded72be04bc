package debian

import (
	"slices"
	"strconv"
	"strings"
)

// Shlibs tells what a user of a package's libraries must depend on.
type Shlibs struct {
	symbols map[string]*symbolTable // by SONAME
	lines   map[string]string       // from SONAME to relation
}

// symbolTable is one library of a deb-symbols(5) file.
type symbolTable struct {
	templates []string // the main one, then the alternatives
	symbols   map[string]symbol
	oldest    string // the lowest version among the main template's symbols
}

type symbol struct {
	since    string
	template int
}

// ParseShlibs reads the control files "symbols" and "shlibs". Either may be empty.
func ParseShlibs(symbols, shlibs []byte) Shlibs {
	return Shlibs{symbols: parseSymbols(string(symbols)), lines: parseShlibsLines(string(shlibs))}
}

func parseSymbols(text string) map[string]*symbolTable {
	tables := map[string]*symbolTable{}
	var table *symbolTable
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) < 2 || line[0] == '#' || line[0] == '*':
		case !strings.ContainsRune(" \t|", rune(line[0])):
			table = &symbolTable{templates: []string{strings.Join(words[1:], " ")}, symbols: map[string]symbol{}}
			tables[words[0]] = table
		case table == nil:
		case line[0] == '|':
			table.templates = append(table.templates, strings.TrimSpace(line[1:]))
		default:
			table.add(words)
		}
	}
	return tables
}

// add takes the words "NAME@VERSION SINCE [TEMPLATE]".
func (t *symbolTable) add(words []string) {
	s := symbol{since: words[1]}
	if len(words) > 2 {
		if n, err := strconv.Atoi(words[2]); err == nil && n >= 0 && n < len(t.templates) {
			s.template = n
		}
	}
	if s.template == 0 && (t.oldest == "" || compareVersions(s.since, t.oldest) < 0) {
		t.oldest = s.since
	}
	t.symbols[words[0]] = s
}

func parseShlibsLines(text string) map[string]string {
	lines := map[string]string{}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		// A line that starts with a type, such as "udeb:", is not for ordinary packages.
		if len(words) < 2 || words[0][0] == '#' || strings.HasSuffix(words[0], ":") {
			continue
		}
		library, version, relation := words[0], words[1], strings.Join(words[2:], " ")
		lines[library+".so."+version] = relation
		lines[library+"-"+version+".so"] = relation
	}
	return lines
}

// Dependency returns what dpkg-shlibdeps would give a file that links a library
// and uses these symbols, each "name@VERSION" or "name@Base". Symbols of other
// libraries are ignored. The result may be several relations, with commas.
func (s Shlibs) Dependency(soname string, used []string) (relation string, ok bool) {
	table, ok := s.symbols[soname]
	if !ok {
		relation, ok = s.lines[soname]
		return relation, ok
	}
	floors := map[int]string{0: table.oldest}
	for _, name := range used {
		if found, listed := table.symbols[name]; listed {
			if floor := floors[found.template]; floor == "" || compareVersions(found.since, floor) > 0 {
				floors[found.template] = found.since
			}
		}
	}
	var relations []string
	for i, template := range table.templates {
		floor, needed := floors[i]
		if !needed {
			continue
		}
		constraint := ""
		if floor != "" && floor != "0" {
			constraint = "(>= " + floor + ")"
		}
		for item := range items(strings.ReplaceAll(template, "#MINVER#", constraint), ",") {
			if item = strings.Join(strings.Fields(item), " "); !slices.Contains(relations, item) {
				relations = append(relations, item)
			}
		}
	}
	return strings.Join(relations, ", "), true
}
