module orbit
  use, intrinsic :: iso_c_binding, only: c_float, c_size_t
  implicit none
  private
  public :: drift

  interface
    subroutine orbit_drift(n, dt, velocity, position) bind(c)
      import :: c_float, c_size_t
      integer(c_size_t), value :: n
      real(c_float), value :: dt
      real(c_float), intent(in) :: velocity(*)
      real(c_float), intent(inout) :: position(*)
    end subroutine
  end interface

contains

  !> Moves the bodies on by dt.
  subroutine drift(dt, velocity, position)
    real(c_float), intent(in) :: dt, velocity(:)
    real(c_float), intent(inout) :: position(:)
    if (size(velocity) /= size(position)) error stop "orbit: drift needs a velocity for each position"
    call orbit_drift(size(position, kind=c_size_t), dt, velocity, position)
  end subroutine

end module
