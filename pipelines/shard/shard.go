// Package shard divides a run among machines, and joins what they have made.
package shard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/stacks"
)

// Most is far above any CI service's limit on jobs.
const Most = 4096

// Part is one of Count shards. Index starts at 1.
type Part struct{ Index, Count int }

func (p Part) String() string { return fmt.Sprintf("%d/%d", p.Index, p.Count) }

// MarshalText implements encoding.TextMarshaler.
func (p Part) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads I/N.
func (p *Part) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	// What is not a number gives 0 or an extreme, which are refused below.
	p.Index, _ = strconv.Atoi(strings.TrimSpace(index))
	p.Count, _ = strconv.Atoi(strings.TrimSpace(count))
	if p.Index < 1 || p.Index > p.Count || p.Count > Most {
		return fmt.Errorf("%q is not a shard; write I/N with I from 1 to N, such as 1/4, and N at most %d", text, Most)
	}
	return nil
}

// Guess returns a build's seconds from the description alone: device code dominates.
func Guess(cell *stacks.Cell) int { return 1 + 5*len(cell.GFX) }

// Share is the work of one shard.
type Share struct {
	// Units are those that it packages, tests and publishes.
	Units []*stacks.Unit
	// Cells are the builds that this takes. Other shards may need some of them too.
	Cells map[*stacks.Cell]bool

	load int
}

// batch is units that stay together.
type batch struct {
	Share
	tests int
}

// Split divides units into count shares of about the same work. It looks only at
// the description, never at a cache or a clock, so every runner finds the same.
func Split(m *stacks.Matrix, units []*stacks.Unit, count int) []Share {
	shares := make([]Share, count)
	for i := range shares {
		shares[i].Cells = map[*stacks.Cell]bool{}
	}
	all := batches(m, units)
	slices.SortStableFunc(all, func(a, b *batch) int { return cmp.Compare(b.load, a.load) })
	for _, b := range all {
		// A share that has all the builds gets it; else the one that would finish first.
		var best *Share
		var bestExtra int
		for i := range shares {
			share := &shares[i]
			extra := share.extra(b.Cells)
			if best == nil || cmp.Or(cmp.Compare(min(extra, 1), min(bestExtra, 1)), cmp.Compare(share.load+extra, best.load+bestExtra)) < 0 {
				best, bestExtra = share, extra
			}
		}
		best.Units, best.load = append(best.Units, b.Units...), best.load+bestExtra+b.tests
		maps.Copy(best.Cells, b.Cells)
	}
	return shares
}

// extra returns the work of those cells that the share lacks.
func (s *Share) extra(cells map[*stacks.Cell]bool) (load int) {
	for cell := range cells {
		if !s.Cells[cell] {
			load += Guess(cell)
		}
	}
	return load
}

// batches gives each unit its own, but for an output that bundles libraries: there,
// the bundle and so the tests need all units of an arch.
func batches(m *stacks.Matrix, units []*stacks.Unit) []*batch {
	type bundle struct {
		output *stacks.Output
		arch   stacks.Arch
	}
	var all []*batch
	bundles := map[bundle]*batch{}
	for _, u := range units {
		b := bundles[bundle{u.Output, u.Arch}]
		if b == nil {
			b = &batch{Cells: map[*stacks.Cell]bool{}}
			if all = append(all, b); len(u.Output.Bundle) > 0 && u.Arch != stacks.All {
				bundles[bundle{u.Output, u.Arch}] = b
				for _, other := range m.Units {
					if other.Output == u.Output && other.Arch == u.Arch {
						b.need(other)
					}
				}
			}
		}
		b.Units = append(b.Units, u)
		b.need(u)
		for _, cell := range u.Cells {
			b.tests += len(cell.Tests)
		}
	}
	return all
}

// need adds the builds of a unit and of those that it depends on.
func (b *batch) need(u *stacks.Unit) {
	var add func(cells []*stacks.Cell)
	add = func(cells []*stacks.Cell) {
		for _, cell := range cells {
			if !b.Cells[cell] {
				b.Cells[cell], b.load = true, b.load+Guess(cell)
				add(cell.Deps)
				add(cell.Tools)
			}
		}
	}
	add(u.Cells)
	for _, dep := range u.Deps {
		add(dep.Cells)
	}
}
