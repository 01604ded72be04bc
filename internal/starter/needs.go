package starter

import (
	"regexp"
	"slices"
	"strings"
)

// The Debian packages behind the names by which build files ask for common things.
var (
	knownLibraries = map[string]string{
		"blas": "libblas-dev", "boost": "libboost-dev", "bz2": "libbz2-dev", "bzip2": "libbz2-dev", "crypto": "libssl-dev",
		"curl": "libcurl4-openssl-dev", "drm": "libdrm-dev", "eigen3": "libeigen3-dev", "elf": "libelf-dev", "expat": "libexpat1-dev",
		"fftw3": "libfftw3-dev", "fmt": "libfmt-dev", "glib-2.0": "libglib2.0-dev", "gtest": "libgtest-dev", "hwloc": "libhwloc-dev",
		"jpeg": "libjpeg-dev", "lapack": "liblapack-dev", "lzma": "liblzma-dev", "ncurses": "libncurses-dev", "curses": "libncurses-dev",
		"nlohmann_json": "nlohmann-json3-dev", "numa": "libnuma-dev", "opencl": "ocl-icd-opencl-dev", "openssl": "libssl-dev",
		"png": "libpng-dev", "readline": "libreadline-dev", "rocprim": "librocprim-dev", "sqlite3": "libsqlite3-dev", "ssl": "libssl-dev",
		"tbb": "libtbb-dev", "udev": "libudev-dev", "xml2": "libxml2-dev", "z": "zlib1g-dev", "zlib": "zlib1g-dev", "zstd": "libzstd-dev",
	}
	knownTools = map[string]string{
		"bison": "bison", "flex": "flex", "git": "git", "perl": "perl", "python": "python3", "python3": "python3", "pythoninterp": "python3",
		"rocm": "rocm-cmake", "rocmcmakebuildtools": "rocm-cmake", "xxd": "xxd",
	}
	inEveryRoot = []string{"c", "dl", "m", "pthread", "rt", "stdc++", "threads", "pkgconfig", "openmp", "gomp", "gfortran", "hip", "amdhip64"}
)

var requests = map[System]*regexp.Regexp{
	CMake: regexp.MustCompile(`(?i)\b(?:find_package\s*\(|pkg_check_modules\s*\(\s*\w+(?:\s+(?:REQUIRED|QUIET|IMPORTED_TARGET))*\s)\s*([\w.+-]+)`),
	Meson: regexp.MustCompile(`\b(?:dependency|find_library|find_program)\s*\(\s*'([\w.+-]+)'`),
	Make:  regexp.MustCompile(`(?:[\s=]-l|pkg-config(?:\s+--\w+)+\s+)([\w.+-]+)`),
}

func (p *Project) findNeeds() {
	var unknown []string
	for _, match := range requests[p.System].FindAllStringSubmatch(p.rules, -1) {
		name := strings.TrimPrefix(strings.ToLower(match[1]), "lib")
		switch {
		case name == strings.TrimPrefix(p.Name, "lib") || slices.Contains(inEveryRoot, name):
		case knownLibraries[name] != "":
			p.Libraries = append(p.Libraries, knownLibraries[name])
		case knownTools[name] != "":
			p.Tools = append(p.Tools, knownTools[name])
		default:
			unknown = append(unknown, match[1])
		}
	}
	for _, list := range []*[]string{&p.Libraries, &p.Tools, &unknown} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	if len(unknown) > 0 {
		p.note("the build also looks for %s; name the Debian packages of those that it needs in libraries or tools", strings.Join(unknown, ", "))
	}
}
