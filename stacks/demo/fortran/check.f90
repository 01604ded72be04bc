program check
  use orbit
  implicit none
  real :: position(2) = [1, 1]
  call drift(0.5, [2., -4.], position)
  if (any(position /= [2., -1.])) error stop "wrong positions"
end program
