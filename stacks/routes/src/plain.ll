target triple = "spirv64"

declare spir_func i64 @_Z13get_global_idj(i32)

define spir_kernel void @square(ptr addrspace(1) %numbers) {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %place = getelementptr i32, ptr addrspace(1) %numbers, i64 %i
  %number = load i32, ptr addrspace(1) %place
  %square = mul i32 %number, %number
  store i32 %square, ptr addrspace(1) %place
  ret void
}

!opencl.ocl.version = !{!0}
!0 = !{i32 1, i32 2}
