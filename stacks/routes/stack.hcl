# The same kernels as SPIR-V by both routes, with their pass rates side by side.

stack "routes" {
  version    = "1.0.0"
  summary    = "Kernels that become SPIR-V by two routes"
  maintainer = "Orbit Team <team@example.org>"
  license    = "MIT"
}

variable "route" {
  description = "The route of the portable component: translator, backend or prefer-backend."
  default     = "prefer-backend"
}

targets {
  arch  = ["amd64"]
  spirv = true
}

variant "route" {
  values = ["translator", "backend"]
}

toolchain "main" {
  debian      = "trixie"
  languages   = ["c", "spirv"]
  tools       = ["clang-22"] # The default, clang 19, has a translator but no back end.
  spirv_route = var.route
}

locals {
  opencl = ["ocl-icd-opencl-dev", "pocl-opencl-icd"]
  check  = "$CC $CFLAGS check.c -lOpenCL && ./a.out"
}

component "portable" {
  summary = "One kernel, by the toolchain's route"
  source { path = "src" }
  device_code = ["spirv"]
  script      = "$SPIRV_CC -O2 square.cl -o $DESTDIR$GPUDIR/portable.spv"
}

component "kernels" {
  summary = "Kernels from OpenCL C and from LLVM IR"
  source { path = "src" }
  varies      = ["route"]
  spirv_route = target.route
  device_code = ["spirv"]

  script = <<-EOT
    for kernel in *.cl *.ll; do
      $SPIRV_CC -O2 $kernel -o $DESTDIR$GPUDIR/$${kernel%.*}.spv
    done
  EOT

  # Each kernel squares its input in another way, and PoCL runs it on the CPU.
  test "arithmetic" {
    libraries = local.opencl
    run       = "${local.check} $GPUDIR/square.spv"
  }

  test "loop" {
    libraries = local.opencl
    run       = "${local.check} $GPUDIR/loop.spv"
  }

  test "ir" {
    libraries = local.opencl
    run       = "${local.check} $GPUDIR/plain.spv"
  }
}

output "deb" {}
