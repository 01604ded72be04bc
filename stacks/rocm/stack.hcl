# Six ROCm projects from upstream's tarballs, as Debian's archive keeps them.
# The lock pins each by hash. docs/guide.md walks through this file.

stack "rocm" {
  version    = "6.1.2"
  revision   = var.revision
  summary    = "ROCm runtime and libraries for AMD GPUs"
  maintainer = "ROCm Stack Team <team@example.org>"
  homepage   = "https://github.com/ROCm"
  copyright  = "Advanced Micro Devices, Inc."
  license    = "MIT"
}

variable "gfx" {
  default = ["gfx906", "gfx90a:xnack-", "gfx1030", "gfx1100"]
}

variable "revision" {
  default = 1
}

targets {
  arch = ["amd64", "arm64"]
  gfx  = var.gfx
}

toolchain "main" {
  debian    = "trixie"
  languages = ["c", "cxx", "hip"]
}

locals {
  # Without these the libraries also install into ROCm 4's folders.
  no_old_folders = {
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY = false
    ROCM_SYMLINK_LIBS                       = false
  }
}

component "cmake" {
  summary = "CMake modules that ROCm's projects share"
  version = "6.3.2"
  source { debian = "rocm-cmake" }
  arch     = "all"
  replaces = ["rocm-cmake"]
  cmake {}

  package "dev" { files = ["**"] }
}

component "thunk" {
  summary = "ROCt, the user side of the amdkfd kernel driver"
  version = "6.2.4"
  source {
    debian         = "roct-thunk-interface"
    debian_patches = ["disable-static-lib.patch"]
  }
  libraries = ["libdrm-dev", "libnuma-dev", "libudev-dev", "zlib1g-dev"]
  replaces  = ["libhsakmt1", "libhsakmt-dev"]

  cmake {
    options = { BUILD_SHARED_LIBS = true }
  }

  test "link" {
    run = <<-EOT
      echo '#include <hsakmt/hsakmt.h>
      int main(void) { HsaVersionInfo v; return hsaKmtGetVersion(&v) != HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED; }' >check.c
      $CC $CFLAGS check.c $(pkg-config --cflags --libs libhsakmt) $LDFLAGS
      $EMULATOR ./a.out
    EOT
  }
}

component "runtime" {
  summary = "ROCr, the HSA runtime for AMD GPUs"
  license = "NCSA"
  source {
    debian  = "rocr-runtime" # Debian's patches make it build for arm64.
    patches = ["llvm-programs.patch"]
    subdir  = "src"
  }
  depends_on = ["thunk"]
  tools      = ["xxd"]
  libraries  = ["libelf-dev"]
  replaces   = ["libhsa-runtime64-1", "libhsa-runtime-dev"]

  cmake {
    options = {
      IMAGE_SUPPORT = false
      Clang_DIR     = "/stackbuild/src/llvm-programs"
      LLVM_DIR      = "/stackbuild/src/llvm-programs"
    }
  }
}

component "rocminfo" {
  summary      = "Tool that lists a machine's HSA agents"
  package_name = "rocminfo"
  license      = "NCSA"
  source { debian = "rocminfo" }
  depends_on = ["runtime"]
  replaces   = ["rocminfo"]

  cmake {
    options = { ROCRTST_BLD_TYPE = "Release" }
  }

  package "program" {
    depends       = ["kmod", "pciutils", "python3:any"]
    conda_depends = ["python"]
  }

  # Without a GPU it says that the driver is missing, and exits with 1.
  test "starts" {
    run = "rocminfo 2>&1 | grep -E 'ROCk module|/dev/kfd'"
  }

  test "agents" {
    gpu = "any"
    run = "rocminfo | grep \"Name: *$TEST_GPU\""
  }
}

component "rocprim" {
  summary = "rocPRIM, parallel primitives for HIP"
  version = "5.7.1"
  source { debian = "rocprim" }
  arch       = "all"
  depends_on = ["cmake"]
  libraries  = ["libhsa-runtime-dev"] # It only configures, so Debian's will do.
  replaces   = ["librocprim-dev"]
  env        = { CXX = "hipcc" }

  cmake {
    options = merge(local.no_old_folders, { CMAKE_INSTALL_LIBDIR = "share", GPU_TARGETS = "" })
  }

  package "dev" { files = ["**"] }
}

component "rocrand" {
  summary = "rocRAND, random numbers for HIP"
  version = "5.7.1"
  source { debian = "rocrand" }
  depends_on  = ["cmake", "runtime"]
  device_code = ["gfx"]
  replaces    = ["librocrand1", "librocrand-dev"]
  env         = { CXX = "hipcc" }

  cmake {
    options = merge(local.no_old_folders, { BUILD_HIPRAND = false })
  }

  test "version" {
    run = <<-EOT
      echo '#include <rocrand/rocrand.h>
      int main() { int v; return rocrand_get_version(&v) || v != ROCRAND_VERSION; }' >check.cpp
      $CXX $CXXFLAGS -D__HIP_PLATFORM_AMD__ check.cpp $LDFLAGS -lrocrand
      $EMULATOR ./a.out
    EOT
  }
}

output "deb" {}

output "conda" {
  bundle = ["libamdhip64.so.5"] # conda-forge's HIP runtime has another SONAME.
}
