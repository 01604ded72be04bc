#if defined BACKEND_HIP
#define NAME "hip"
#define PREFIX "hip"
#define DEVICE_ADDRESS type(c_ptr)
#elif defined BACKEND_CUDA
#define NAME "cuda"
#define PREFIX "cuda"
#define DEVICE_ADDRESS integer(c_long_long)
#elif defined BACKEND_CPU
#define NAME "cpu"
#else
#error This back end is not implemented.
#endif

module hip
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hipBackend, hipMalloc, hipFree
  integer, parameter, public :: hipSuccess = 0, hipErrorOutOfMemory = 2

#ifdef DEVICE_ADDRESS
  type, bind(c), public :: hipDeviceptr_t
    DEVICE_ADDRESS :: address
  end type
#endif

  interface
#ifdef BACKEND_CPU
    type(c_ptr) function obtain(bytes) bind(c, name="malloc")
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine release(memory) bind(c, name="free")
      import
      type(c_ptr), value :: memory
    end subroutine
#else
    integer(c_int) function obtain(memory, bytes) bind(c, name=PREFIX // "Malloc")
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function release(memory) bind(c, name=PREFIX // "Free")
      import
      type(c_ptr), value :: memory
    end function
#endif
  end interface

contains

  function hipBackend()
    character(:), allocatable :: hipBackend
    hipBackend = NAME
  end function

  integer function hipMalloc(memory, bytes)
    type(c_ptr), intent(out) :: memory
    integer(c_size_t), intent(in) :: bytes
#ifdef BACKEND_CPU
    memory = obtain(bytes)
    hipMalloc = merge(hipSuccess, hipErrorOutOfMemory, c_associated(memory))
#else
    hipMalloc = obtain(memory, bytes)
#endif
  end function

  integer function hipFree(memory)
    type(c_ptr), intent(in) :: memory
#ifdef BACKEND_CPU
    call release(memory)
    hipFree = hipSuccess
#else
    hipFree = release(memory)
#endif
  end function
end module
