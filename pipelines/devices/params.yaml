timed: [rice] # names or folders, such as champion or ../../models/studies/candidates/yolo-rice

charted: [fps_640_one_thread, fps_640_all_threads, fps_256_one_thread, fps_256_all_threads]
