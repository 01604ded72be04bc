package debian

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Alternative is a link, such as /usr/bin/cc, that a package offers to serve.
// Of the offers for one link, that with the highest priority wins.
type Alternative struct {
	Link, Target string // absolute
	Priority     int
}

// Alternatives returns what a postinst script's calls of update-alternatives
// would set up. The script is read, never run: every branch counts, and a call
// that depends on a command's output or an unknown variable is left out.
func Alternatives(postinst string) []Alternative {
	if !strings.Contains(postinst, "update-alternatives") {
		return nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(postinst), "postinst")
	if err != nil {
		return nil // Some are not shell scripts.
	}
	reader := scriptReader{variables: map[string]string{"DPKG_ROOT": ""}}
	syntax.Walk(script, reader.visit)
	return reader.found
}

type scriptReader struct {
	variables map[string]string // only those whose value is known
	found     []Alternative
}

func (r *scriptReader) visit(node syntax.Node) (descend bool) {
	switch node := node.(type) {
	case *syntax.Assign:
		r.assign(node)
	case *syntax.CallExpr:
		r.call(node.Args)
	case *syntax.ForClause:
		if loop, ok := node.Loop.(*syntax.WordIter); ok {
			values, _ := expand.Fields(r.expansion(), loop.Items...) // Unknown values skip the loop.
			for _, value := range values {
				r.variables[loop.Name.Value] = value
				for _, statement := range node.Do {
					syntax.Walk(statement, r.visit)
				}
			}
			return false
		}
	}
	return true
}

// expansion has no means to run a command or list a folder.
func (r *scriptReader) expansion() *expand.Config {
	var pairs []string
	for name, value := range r.variables {
		pairs = append(pairs, name+"="+value)
	}
	return &expand.Config{
		Env:       expand.ListEnviron(pairs...),
		NoUnset:   true,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "", errors.ErrUnsupported },
	}
}

func (r *scriptReader) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		return
	}
	if value, err := expand.Literal(r.expansion(), a.Value); err == nil && !a.Append && a.Array == nil {
		r.variables[a.Name.Value] = value
	} else {
		delete(r.variables, a.Name.Value)
	}
}

func (r *scriptReader) call(words []*syntax.Word) {
	if len(words) == 0 || path.Base(words[0].Lit()) != "update-alternatives" {
		return
	}
	// The words before the first unknown one still hold: often only slaves are computed.
	var args []string
	for _, word := range words[1:] {
		fields, err := expand.Fields(r.expansion(), word)
		if err != nil {
			break
		}
		args = append(args, fields...)
	}
	install := slices.Index(args, "--install") // LINK NAME TARGET PRIORITY
	if install < 0 || install+4 >= len(args) {
		return
	}
	priority, err := strconv.Atoi(args[install+4])
	if err != nil {
		return
	}
	for i, arg := range args[:len(args)-3] {
		if arg != "--install" && arg != "--slave" { // LINK NAME TARGET
			continue
		}
		offer := Alternative{Link: args[i+1], Target: args[i+3], Priority: priority}
		if path.IsAbs(offer.Link) && path.IsAbs(offer.Target) && !slices.Contains(r.found, offer) {
			r.found = append(r.found, offer)
		}
	}
}
