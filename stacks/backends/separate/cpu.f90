module hip
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hipBackend, hipMalloc, hipFree
  integer, parameter, public :: hipSuccess = 0, hipErrorOutOfMemory = 2

  interface
    type(c_ptr) function obtain(bytes) bind(c, name="malloc")
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine release(memory) bind(c, name="free")
      import
      type(c_ptr), value :: memory
    end subroutine
  end interface

contains

  function hipBackend()
    character(:), allocatable :: hipBackend
    hipBackend = "cpu"
  end function

  integer function hipMalloc(memory, bytes)
    type(c_ptr), intent(out) :: memory
    integer(c_size_t), intent(in) :: bytes
    memory = obtain(bytes)
    hipMalloc = merge(hipSuccess, hipErrorOutOfMemory, c_associated(memory))
  end function

  integer function hipFree(memory)
    type(c_ptr), intent(in) :: memory
    call release(memory)
    hipFree = hipSuccess
  end function
end module
