program app
  use, intrinsic :: iso_c_binding
  use hip
  implicit none
  type(c_ptr) :: memory
  integer :: status

  status = hipMalloc(memory, 1024_c_size_t)
  if (status == hipSuccess) status = hipFree(memory)
  print '(a, ": status ", i0)', hipBackend(), status
end program
