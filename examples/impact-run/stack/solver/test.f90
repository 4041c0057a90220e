program test
  use, intrinsic :: iso_c_binding, only: c_double, c_null_char
  use solver
  implicit none
  character(32) :: material
  real(c_double) :: t(0:6)
  integer :: node

  call get_command_argument(1, material)
  call solver_cool(trim(material) // c_null_char, 6, t)
  print '(a)', 'node temperature'
  print '(i4, d24.15)', (node, t(node), node = 0, 6)
end program
