module solver
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int
  implicit none

  interface
    real(c_double) function mesh_node(node, cells) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: node, cells
    end function

    real(c_double) function materials_diffusivity(name) bind(c)
      import :: c_char, c_double
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

contains

  ! Explicit Euler steps, with both ends held at zero.
  subroutine solver_cool(material, cells, t) bind(c)
    character(kind=c_char), intent(in) :: material(*)
    integer(c_int), value :: cells
    real(c_double), intent(out) :: t(0:cells)
    real(c_double) :: rate
    integer :: step

    rate = materials_diffusivity(material) * 0.01d0 / mesh_node(1, cells)**2
    t = 0
    t(1:cells - 1) = 100
    do step = 1, 200
      t(1:cells - 1) = t(1:cells - 1) + rate * (t(0:cells - 2) - 2 * t(1:cells - 1) + t(2:cells))
    end do
  end subroutine
end module
