target triple = "amdgcn-amd-amdhsa"

; sum[i] = x[i] + y[i], where i numbers the threads of a grid that is one block wide.
define amdgpu_kernel void @add(ptr addrspace(1) %x, ptr addrspace(1) %y, ptr addrspace(1) %sum) "amdgpu-flat-work-group-size"="64,64" {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %block = call i32 @llvm.amdgcn.workgroup.id.y()
  %first = mul i32 %block, 64
  %i = add i32 %first, %thread
  %px = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %py = getelementptr i32, ptr addrspace(1) %y, i32 %i
  %ps = getelementptr i32, ptr addrspace(1) %sum, i32 %i
  %a = load i32, ptr addrspace(1) %px
  %b = load i32, ptr addrspace(1) %py
  %s = add i32 %a, %b
  store i32 %s, ptr addrspace(1) %ps
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
