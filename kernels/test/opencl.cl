// What only OpenCL has: __local arguments, a required block, partial groups and its own printf.

__kernel void locals(__global uint* out, __local char* bytes, __local double4* wide) {
  volatile __local char fixed[5];
  fixed[0] = 1;
  bytes[0] = 2;
  wide[0] = 3;
  out[0] = (uint)(size_t)bytes;
  out[1] = (uint)(size_t)wide;
  out[2] = fixed[0] + bytes[0] + (uint)wide[0].x;
}

__kernel __attribute__((reqd_work_group_size(8, 4, 1))) void shaped(__global uint* out, int3 vector, uchar last) {
  out[__builtin_amdgcn_workitem_id_y() * 8 + __builtin_amdgcn_workitem_id_x()] = vector.z + last;
}

__kernel void partial(__global uint* out, uint block) {
  out[__builtin_amdgcn_workgroup_id_x() * block + __builtin_amdgcn_workitem_id_x()] = 1;
}
