# Orbit, the demo: a small GPU stack with one of each kind of component.

stack "orbit" {
  version       = "1.2.0"
  revision      = var.revision
  summary       = "Small GPU stack that moves bodies through space"
  maintainer    = "Orbit Team <team@example.org>"
  license       = "MIT"
  license_files = ["LICENSE"]
  copyright     = "2027 The stackbuild authors"
}

variable "gfx" {
  default = ["gfx906", "gfx90a:xnack-", "gfx1030", "gfx1100"]
}

variable "revision" {
  default = 1
}

targets {
  arch  = ["amd64", "arm64"]
  gfx   = var.gfx
  spirv = true
}

toolchain "main" {
  debian    = "trixie"
  languages = ["c", "cxx", "hip", "fortran", "spirv"]
}

component "runtime" {
  summary = "Runtime library of the Orbit stack"
  source { path = "stacks/demo/runtime" }
  cmake {}

  test "pkg-config" {
    run = <<-EOT
      $CC $CFLAGS check.c $(pkg-config --cflags --libs orbit)
      $EMULATOR ./a.out
    EOT
  }
}

component "kernels" {
  summary = "HIP kernels of the Orbit stack"
  source { path = "stacks/demo/kernels" }
  depends_on  = ["runtime"]
  device_code = ["gfx"]
  cmake {}
}

component "objects" {
  summary = "Loadable code objects and bitcode of the Orbit stack"
  source { path = "stacks/demo/objects" }
  device_code = ["gfx"]

  script = <<-EOT
    for gfx in $GPU_TARGETS; do
      compile="$HIPCXX -O2 --offload-arch=$gfx --cuda-device-only --no-gpu-bundle-output -c kick.hip"
      name=$DESTDIR$GPUDIR/kick-$(echo "$gfx" | tr : -)
      $compile -o "$name.hsaco"
      $compile -emit-llvm -o "$name.bc"
    done
  EOT
}

component "spirv" {
  summary = "Portable SPIR-V kernels of the Orbit stack"
  source { path = "stacks/demo/spirv" }
  device_code = ["spirv"]
  script      = "$SPIRV_CC -O2 drift.cl -o $DESTDIR$GPUDIR/drift.spv"

  test "valid" {
    tools = ["spirv-tools"]
    run   = "spirv-val $GPUDIR/drift.spv"
  }

  # PoCL starts child processes, which qemu cannot follow.
  test "numbers" {
    when      = target.arch == "amd64"
    libraries = ["ocl-icd-opencl-dev", "pocl-opencl-icd"]
    run       = <<-EOT
      $CC $CFLAGS check.c -lOpenCL
      $EMULATOR ./a.out $GPUDIR/drift.spv
    EOT
  }
}

component "fortran" {
  summary = "Fortran bindings of the Orbit stack"
  source { path = "stacks/demo/fortran" }
  depends_on = ["runtime"]

  # A module file differs between arches, so it goes beside the library.
  script = <<-EOT
    $FC $FFLAGS -fPIC -shared orbit.f90 $LDFLAGS -lorbit -Wl,-soname,liborbit-fortran.so.1 -o $DESTDIR$LIBDIR/liborbit-fortran.so.1
    ln -s liborbit-fortran.so.1 $DESTDIR$LIBDIR/liborbit-fortran.so
    install -D -m644 orbit.mod $DESTDIR$LIBDIR/fortran/orbit/orbit.mod
  EOT

  test "use" {
    run = <<-EOT
      $FC $FFLAGS -I$LIBDIR/fortran/orbit check.f90 $LDFLAGS -lorbit-fortran
      $EMULATOR ./a.out
    EOT
  }
}

component "info" {
  summary = "Tool that shows how the Orbit stack is installed"
  source { path = "stacks/demo/info" }
  depends_on = ["runtime", "kernels", "objects", "spirv"]
  cmake {}

  test "smoke" {
    run = "orbit-info --check"
  }
}

output "deb" {}

output "conda" {
  bundle = ["libamdhip64.so.5"] # conda-forge's HIP runtime has another SONAME.
}
