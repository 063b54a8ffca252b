model: wheat # for frames tiled from the workspace's photos; champion, for your own
side: 1920
window: 640
frames: 8

charted: [added_rmse, added_percent, f1]
