package pack

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// Support returns the package that makes a layout outside the system's folders
// usable: the loader's setting, or scripts that set the environment.
func (p *Packer) Support(ctx context.Context, output *stacks.Output, arch stacks.Arch) (Packed, error) {
	name := p.supportName(output)
	return p.stackWide(ctx, stacks.Support, output, arch, nil, func(newDraft func(name, summary string) *draft) ([]*draft, error) {
		d := newDraft(name, fmt.Sprintf("Set-up of the %s stack's folders", p.Stack.Name))
		d.about.Description = fmt.Sprintf("This package lets programs and builds find the %s stack.", p.Stack.Name)
		dirs := p.Stack.Dirs(output.Layout, arch)
		texts := map[string]string{}
		switch output.Layout.Base {
		case stacks.BaseConda:
			texts[path.Join(dirs.Prefix, p.activationScript("activate"))] = p.activation()
			texts[path.Join(dirs.Prefix, p.activationScript("deactivate"))] = p.deactivation()
		case stacks.BaseOpt:
			module := path.Join(p.Stack.Name, p.Stack.Version.String())
			texts[path.Join(dirs.Prefix, environmentScript)] = p.shellScript(optVariables(dirs))
			texts[path.Join(dirs.Prefix, "modulefiles", module)] = p.moduleFile(optVariables(dirs))
			link := cache.Entry{Path: path.Join("usr/share/modules/modulefiles", module), Kind: cache.Symlink, Target: path.Join(dirs.Prefix, "modulefiles", module)}
			d.files, d.multiArch = append(d.files, file{Entry: link, role: stacks.Support}), "foreign"
		default:
			// The folders are searched in the order of these files' names, and the stack's own copy must win.
			texts[fmt.Sprintf("/etc/ld.so.conf.d/00-%s-%s.conf", p.Stack.Name, arch)] = dirs.Lib + "\n"
			if d.ldconfig = true; output.Layout.Multiarch {
				d.multiArch = "same"
			}
		}
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			entry, err := p.Store.TextFile(name[1:], texts[name], false)
			if err != nil {
				return nil, err
			}
			d.files = append(d.files, file{Entry: entry, role: stacks.Support})
		}
		return []*draft{d}, nil
	})
}

const environmentScript = "env.sh"

func (p *Packer) activationScript(moment string) string {
	return fmt.Sprintf("etc/conda/%s.d/%s.sh", moment, p.Stack.Name)
}

// variable is set to a folder, or has it put before the others in a list.
type variable struct {
	name, dir string
	isList    bool
}

// Names and versions are checked, so a layout's folders need no quoting.
func buildVariables(dirs stacks.Dirs) []variable {
	return []variable{
		{"ROCM_PATH", dirs.Prefix, false},
		{"CMAKE_PREFIX_PATH", dirs.Prefix, true},
		{"PKG_CONFIG_PATH", dirs.Lib + "/pkgconfig:" + dirs.Data + "/pkgconfig", true},
	}
}

func optVariables(dirs stacks.Dirs) []variable {
	return append(buildVariables(dirs), variable{"PATH", dirs.Bin, true}, variable{"LD_LIBRARY_PATH", dirs.Lib, true})
}

// condaVariables leave the loader's search alone, as conda does. The linker takes
// LD_RUN_PATH for the run path of what the user builds.
func condaVariables() []variable {
	dirs := stacks.Dirs{Prefix: "$CONDA_PREFIX", Lib: "$CONDA_PREFIX/lib", Data: "$CONDA_PREFIX/share"}
	return append(buildVariables(dirs), variable{"LD_RUN_PATH", dirs.Lib, true})
}

func (v variable) export() string {
	if v.isList {
		return fmt.Sprintf("export %s=\"%s${%[1]s:+:$%[1]s}\"\n", v.name, v.dir)
	}
	return fmt.Sprintf("export %s=\"%s\"\n", v.name, v.dir)
}

func (p *Packer) shellScript(variables []variable) string {
	text := fmt.Sprintf("# Source this file to use %s %s.\n", p.Stack.Name, p.Stack.Version)
	for _, v := range variables {
		text += v.export()
	}
	return text
}

func (p *Packer) moduleFile(variables []variable) string {
	text := fmt.Sprintf("#%%Module1.0\nmodule-whatis {%s %s}\nconflict %[1]s\n", p.Stack.Name, p.Stack.Version)
	for _, v := range variables {
		command := "setenv"
		if v.isList {
			command = "prepend-path"
		}
		text += fmt.Sprintf("%s %s %s\n", command, v.name, v.dir)
	}
	return text
}

func (p *Packer) backupOf(v variable) string {
	return "_BEFORE_" + strings.NewReplacer("-", "_", ".", "_", "+", "_").Replace(strings.ToUpper(p.Stack.Name)) + "_" + v.name
}

func (p *Packer) activation() string {
	var text strings.Builder
	for _, v := range condaVariables() {
		fmt.Fprintf(&text, "if [ -n \"${%s+set}\" ]; then export %s=\"$%[1]s\"; fi\n%[3]s", v.name, p.backupOf(v), v.export())
	}
	return text.String()
}

func (p *Packer) deactivation() string {
	var text strings.Builder
	for _, v := range condaVariables() {
		fmt.Fprintf(&text, "if [ -n \"${%s+set}\" ]; then export %s=\"$%[1]s\"; unset %[1]s; else unset %[2]s; fi\n", p.backupOf(v), v.name)
	}
	return text.String()
}
