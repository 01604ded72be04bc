module hip
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hipBackend, hipMalloc, hipFree
  integer, parameter, public :: hipSuccess = 0, hipErrorOutOfMemory = 2

  type, bind(c), public :: hipDeviceptr_t
    type(c_ptr) :: address
  end type

  interface
    integer(c_int) function obtain(memory, bytes) bind(c, name="hipMalloc")
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function release(memory) bind(c, name="hipFree")
      import
      type(c_ptr), value :: memory
    end function
  end interface

contains

  function hipBackend()
    character(:), allocatable :: hipBackend
    hipBackend = "hip"
  end function

  integer function hipMalloc(memory, bytes)
    type(c_ptr), intent(out) :: memory
    integer(c_size_t), intent(in) :: bytes
    hipMalloc = obtain(memory, bytes)
  end function

  integer function hipFree(memory)
    type(c_ptr), intent(in) :: memory
    hipFree = release(memory)
  end function
end module
