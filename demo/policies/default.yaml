team: everyone-else
mode: observe
