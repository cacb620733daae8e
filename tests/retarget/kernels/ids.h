// Every kernel here runs in 2 by 2 workgroups of 16 by 2, at the offset (3, 5).
#define ID ((int)((get_global_id(1) - 5) * 32 + get_global_id(0) - 3))
#define LOCAL_ID ((int)(get_local_id(1) * 16 + get_local_id(0)))
#define GROUP ((int)(get_group_id(1) * 2 + get_group_id(0)))
