package stacks

// Fault is one of a description's problems, for programs to read.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
}

// Faults returns the problems as plain data.
func (p *Problems) Faults() []Fault {
	faults := make([]Fault, len(p.diagnostics))
	for i, d := range p.diagnostics {
		faults[i] = Fault{d.Subject.Filename, d.Subject.Start.Line, d.Subject.Start.Column, d.Summary, d.Detail}
	}
	return faults
}
