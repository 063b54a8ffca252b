model: wheat # champion, for your own
sizes: [256, 416, 608, 800, 1056]
sites: null # a table of each photo's site; without it, each import is one

charted: [map50, recall, mape]

# YOLO-Rice, section 4.1
paper:
  centre: {map50: 0.97}
  edge: {map50: 0.937}
