# One Fortran module, hip, over three back ends. It is written in both of the usual
# ways, and the style variable picks the one that is built.

stack "hipf" {
  version    = "1.0.0"
  summary    = "Fortran interface to GPU memory, for HIP, CUDA and the CPU"
  maintainer = "Orbit Team <team@example.org>"
  license    = "MIT"
}

variable "style" {
  description = "conditional: one source with #if; separate: a source for each back end."
  default     = "conditional"
}

targets {
  arch = ["amd64", "arm64"]
}

variant "backend" {
  values = ["hip", "cuda", "cpu"]
}

toolchain "main" {
  debian    = "trixie"
  areas     = ["main", "non-free"] # for the CUDA runtime
  languages = ["c", "fortran"]
}

locals {
  runtime = {
    hip  = { packages = ["libamdhip64-5"], link = "-l:libamdhip64.so.5" }
    cuda = { packages = ["libcudart12"], link = "-l:libcudart.so.12" }
    cpu  = { packages = [], link = "" }
  }[target.backend]

  sources = {
    conditional = "-DBACKEND_${upper(target.backend)} hip.F90"
    separate    = "${target.backend}.f90"
  }
}

component "module" {
  summary = "Fortran module hip"
  source { path = var.style }
  varies    = ["backend"]
  libraries = local.runtime.packages

  script = <<-EOT
    $FC $FFLAGS -fPIC -shared ${local.sources[var.style]} $LDFLAGS ${local.runtime.link} \
      -Wl,-soname,libhipf.so.1 -o $DESTDIR$LIBDIR/libhipf.so.1
    ln -s libhipf.so.1 $DESTDIR$LIBDIR/libhipf.so
    install -D -m644 hip.mod $DESTDIR$LIBDIR/fortran/hipf/hip.mod
  EOT

  waive "parity" {
    names  = ["hipDeviceptr_t"]
    reason = "The CPU has no device addresses."
  }
}

component "app" {
  summary = "Program that uses the module, and knows no back end"
  source { path = "app" }
  depends_on = ["module"]
  varies     = ["backend"]
  script     = "$FC $FFLAGS -I$LIBDIR/fortran/hipf app.f90 $LDFLAGS -lhipf -o $DESTDIR$BINDIR/hipf-app"

  # Without a GPU the real runtimes answer with an error, which the program prints.
  test "runs" {
    run = "hipf-app | grep '^${target.backend}: '"
  }
}

output "deb" {}

output "conda" {
  bundle = ["libamdhip64.so.5"]
}
