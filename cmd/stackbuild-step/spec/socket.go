package spec

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
)

// Op is what a connection to the socket is for. Each serves one request.
type Op string

// The requests.
const (
	// OpJob is answered when a job slot is free. It is held until the connection closes.
	OpJob Op = "job"
	// OpGet is answered with a cache entry if there is one. Otherwise the client
	// now owns the key: others wait until it sends the entry or closes.
	OpGet Op = "get"
	// OpPeek and OpPut read and replace an entry without owning it.
	OpPeek Op = "peek"
	OpPut  Op = "put"
	// OpReport adds a compile to the run's summary.
	OpReport Op = "report"
	// OpLayer is answered with a root's layer as a tar stream.
	OpLayer Op = "layer"
)

// Message is one line of JSON, followed by Size bytes.
type Message struct {
	Op      Op       `json:"op,omitempty"`
	Key     string   `json:"key,omitempty"`
	Found   bool     `json:"found,omitempty"`
	Size    int64    `json:"size,omitempty"`
	Compile *Compile `json:"compile,omitempty"`
	// Error ends a request that has failed. Closing would not do: Dagger does not pass that on.
	Error string `json:"error,omitempty"`
}

// Compile is one translation unit for one target.
type Compile struct {
	Target  string  `json:"target"` // a target ID, or Host
	Cached  bool    `json:"cached,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

// Host is the Target of a compile for the CPU.
const Host = "host"

// Send writes a message's line.
func Send(w io.Writer, m Message) error { return json.NewEncoder(w).Encode(m) }

// Receive reads a message's line, which must fit r's buffer.
func Receive(r *bufio.Reader) (m Message, err error) {
	line, err := r.ReadSlice('\n')
	if err != nil {
		return m, err
	}
	if err = json.Unmarshal(line, &m); err == nil && m.Error != "" {
		err = errors.New(m.Error)
	}
	return m, err
}

// CompilerKilled is what the launcher logs when a compiler dies of SIGKILL.
const CompilerKilled = "the compiler was killed, likely for being out of memory; lower -j, or give the component a memory setting"
